import { decodeHTML } from "entities";
import { valueAt } from "../../config/files.ts";
import { parsedJson } from "../../text/json.ts";
import { type Engine, hitsAt, RANGES } from "./engine.ts";

export const brave: Engine = {
  request: ({ query, count, range }, key) => ({
    parameters: { q: query, count: String(count), text_decorations: "false", ...(range && { freshness: `p${range}` }) },
    headers: { accept: "application/json", "x-subscription-token": key },
  }),
  // It answers 422 both to a wrong key and to a wrong query.
  refusesKey: ({ status, body }) =>
    [401, 402, 403, 429].includes(status) || valueAt(parsedJson(body), "error.code") === "SUBSCRIPTION_TOKEN_INVALID",
  hits(body) {
    // With nothing found, `web` is left out.
    const hits =
      hitsAt(body, "web.results", "description") ?? (valueAt(parsedJson(body), "type") === "search" ? [] : undefined);
    return hits?.map(({ title, url, snippet }) => ({ title: decodeHTML(title), url, snippet: decodeHTML(snippet) }));
  },
};

export const tavily: Engine = {
  request: ({ query, count, range }, key) => ({
    headers: { "content-type": "application/json", authorization: `Bearer ${key}` },
    body: JSON.stringify({ query, max_results: count, time_range: range && RANGES[range] }),
  }),
  // 432 and 433 are a plan's and a spending limit.
  refusesKey: ({ status }) => [401, 403, 429, 432, 433].includes(status),
  hits: (body) => hitsAt(body, "results", "content"),
};

export const searxng: Engine = {
  request: ({ query, range }) => ({
    path: "/search",
    parameters: { q: query, format: "json", categories: "general", ...(range && { time_range: RANGES[range] }) },
  }),
  trouble({ status, body }) {
    if (status === 403)
      return "SearXNG refused the search (HTTP 403).\nThe operator must add json to search.formats in its settings.yml.";
    const silent = valueAt(parsedJson(body), "unresponsive_engines");
    return Array.isArray(silent) && silent.length > 0 && hitsAt(body, "results", "content")?.length === 0
      ? `SearXNG found nothing, and some of its engines did not answer: ${silent.map((entry) => [entry].flat().join(" ")).join(", ")}.`
      : undefined;
  },
  hits: (body) => hitsAt(body, "results", "content"),
};
