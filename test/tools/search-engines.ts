import { expect, onTestFinished } from "vitest";
import { sendJson, serve } from "../support/http.ts";

export const KEYS = ["dummy-search-key-1", "dummy-search-key-2"];

const PAGES = Array.from({ length: 12 }, (_, index) => ({
  title: `Café & co ${index + 1}`,
  url: `https://example.com/${index + 1}?a=1&b=2`,
  text: "It's  a\nsnippet",
}));
const RANGES = [undefined, "day", "week", "month", "year"];
const escaped = (text) => text.replaceAll("&", "&amp;").replaceAll("'", "&#x27;");
const json = (status, body) => ({ status, body });

/** Each turns a request into `{ query, range, key, valid }`, and has the service's replies. */
const ENGINES = {
  brave: {
    path: "/res/v1/web/search",
    read: ({ method, headers }, { q, count, freshness }) => ({
      ...{ query: q, range: freshness, key: headers["x-subscription-token"] },
      valid:
        method === "GET" &&
        headers.accept === "application/json" &&
        count <= 20 &&
        /^(p[dwmy])?$/.test(freshness ?? ""),
    }),
    found: (pages) =>
      json(200, {
        type: "search",
        ...(pages.length > 0 && {
          web: { results: pages.map(({ text, ...page }) => ({ ...page, description: escaped(text) })) },
        }),
      }),
    wrongKey: json(422, { type: "ErrorResponse", error: { code: "SUBSCRIPTION_TOKEN_INVALID" } }),
  },
  tavily: {
    path: "/search",
    read({ method, headers }, _parameters, body) {
      const { query, max_results, time_range, ...unknown } = JSON.parse(body);
      const wellFormed = max_results <= 20 && RANGES.includes(time_range) && Object.keys(unknown).length === 0;
      return {
        ...{ query, range: time_range, key: /^Bearer (.+)/.exec(headers.authorization)?.[1] },
        valid: method === "POST" && headers["content-type"] === "application/json" && wellFormed,
      };
    },
    found: (pages) => json(200, { results: pages.map(({ text, ...page }) => ({ ...page, content: text })) }),
    wrongKey: json(401, { detail: { error: "Unauthorized: missing or invalid API key." } }),
  },
  searxng: {
    base: "/searx",
    path: "/searx/search",
    read: ({ headers }, { q, format, time_range }) => ({
      ...{ query: q, range: time_range, key: headers.authorization },
      valid: format === "json" && RANGES.includes(time_range),
    }),
    found: (pages) =>
      json(200, { results: pages.map(({ text, ...page }) => ({ ...page, content: text })), unresponsive_engines: [] }),
  },
  duckduckgo: {
    path: "/html/",
    read({ method, headers }, _parameters, body) {
      const { q, df } = Object.fromEntries(new URLSearchParams(body));
      const form = method === "POST" && headers["content-type"] === "application/x-www-form-urlencoded";
      return { query: q, range: df, valid: form && /^[dwmy]?$/.test(df ?? "") };
    },
    found(pages) {
      const result = ({ title, url, text }, index, _all, kind = "web-result") => {
        const href = escaped(index % 2 ? url : `//duckduckgo.com/l/?uddg=${encodeURIComponent(url)}&rut=1`);
        return `<div class="result results_links ${kind} "><div class="result__body">
          <h2 class="result__title"><a rel="nofollow" class="result__a" href="${href}">${escaped(title)}</a></h2>
          <a class="result__snippet" href="${href}"><b>${escaped(text)}</b></a></div></div>`;
      };
      const advert = result({ title: "Buy", url: "https://example.com/ad", text: "Now" }, 1, [], "result--ad");
      const none = '<div class="result result--no-result"><span class="no-results">No results.</span></div>';
      return {
        status: 200,
        body: `<div id="links" class="results">${pages.length > 0 ? advert + pages.map(result).join("") : none}</div>`,
      };
    },
  },
};

/** A search service that fails the test on a request that the real one would refuse. `replies` are used first. */
export async function localEngine(name) {
  const { base, path, read, found, wrongKey } = ENGINES[name];
  const engine = { searches: [], replies: [] };
  const violations = [];
  const server = await serve((request, body, response) => {
    const url = new URL(request.url, "http://localhost");
    const { valid, ...search } = read(request, Object.fromEntries(url.searchParams), body);
    engine.searches.push(search);
    if (!valid || !search.query || url.pathname !== path) {
      violations.push(`${request.method} ${request.url} ${body}`);
      return sendJson(response, 400, {});
    }
    const refusal = KEYS.includes(search.key) ? undefined : wrongKey;
    const reply = engine.replies.shift() ?? refusal ?? found(search.query === "nothing" ? [] : PAGES);
    if (reply === "hang") return;
    if (typeof reply.body === "string")
      response.writeHead(reply.status, { "content-type": "text/html", ...reply.headers }).end(reply.body);
    else sendJson(response, reply.status, reply.body);
  });
  onTestFinished(() => {
    server.close();
    expect(violations).toEqual([]);
  });
  const settings = { enabled: true, base_url: server.url + (base ?? path), ...(wrongKey && { api_keys: KEYS }) };
  return Object.assign(engine, { ...server, settings });
}
