import { connect } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { searchChoiceOf } from "../../src/cli/tool-facts.ts";
import { loadConfig } from "../../src/config/load.ts";
import { containing, MEMBER, test, writeTo } from "../support/harness.ts";
import { serve } from "../support/http.ts";
import { calls, rounds, says } from "../support/model.ts";
import { toolsIn } from "../support/tools.ts";
import { KEYS, localEngine } from "./search-engines.ts";

async function searching(folder, name, settings, web) {
  const engine = await localEngine(name);
  const { use, tools } = await toolsIn(folder, {
    tools: { web: { [name]: { ...engine.settings, ...settings?.(engine) }, ...web } },
  });
  return { engine, tools, search: (args) => use("web_search", { query: "tea", ...args }) };
}

test.for([
  ["duckduckgo", "DuckDuckGo", "w"],
  ["brave", "Brave", "pw"],
  ["tavily", "Tavily", "week"],
  ["searxng", "SearXNG", "week"],
])("%s gets the query as written, and its results read alike", async ([name, title, range], { folder }) => {
  const { engine, search } = await searching(folder, name);
  const query = 'c++ & "thé" #1 100%';
  expect((await search({ query, count: 2, range: "w" })).text.split("\n")).toEqual([
    `Results for: ${query} (via ${title})`,
    ...[1, 2].flatMap((n) => [`${n}. Café & co ${n}`, `   https://example.com/${n}?a=1&b=2`, "   It's a snippet"]),
  ]);
  expect(engine.searches).toMatchObject([{ query, range }]);
  expect((await search()).text.match(/^\d+\./gm)).toHaveLength(5);
  expect(await search({ query: "nothing" })).toEqual({ outcome: "ok", text: "No results for: nothing" });

  engine.replies.push({ status: 200, body: "<p>Sign in</p>" }, { status: 500, body: "Broken" });
  expect(await search()).toEqual({ outcome: "failed", text: containing(`check tools.web.${name}.base_url`) });
  expect(await search()).toEqual({ outcome: "failed", text: `${title} answered HTTP 500.\nBroken` });
  engine.close();
  expect((await search()).text).toContain(`Could not reach ${title}`);
});

test("bad arguments reach no engine, and both web tools say what they bring", async ({ folder }) => {
  const { engine, search, tools } = await searching(folder, "duckduckgo");
  for (const args of [{ query: " " }, { count: 11 }, { count: 0 }, { range: "week" }])
    expect((await search(args)).outcome).toBe("invalid");
  expect(engine.searches).toEqual([]);
  expect(tools.filter(({ brings }) => brings === "web").map(({ name }) => name)).toEqual(["web_fetch", "web_search"]);
});

test.for(["brave", "tavily"])("%s uses keys in turn, and the next after a refusal", async (name, { folder }) => {
  const { engine, search } = await searching(folder, name, () => ({ api_keys: [...KEYS, "dummy-revoked-key"] }));
  for (let turn = 0; turn < 3; turn++) expect((await search()).outcome).toBe("ok");
  expect(engine.searches.map(({ key }) => key)).toEqual([...KEYS, "dummy-revoked-key", KEYS[0]]);
  engine.replies.push({ status: 429, body: {} }, { status: 429, body: {} });
  expect((await search()).text).toMatch(/refused every key \(HTTP 429, 4\d\d\).\n.*api_keys/);

  engine.searches.length = 0;
  engine.replies.push({ status: 307, body: "", headers: { location: engine.settings.base_url } });
  expect((await search()).text).toContain("HTTP 307");
  expect(engine.searches).toHaveLength(1);
});

test.for([
  ["duckduckgo", { status: 202, body: "" }, "set up Brave, Tavily or SearXNG"],
  ["duckduckgo", { status: 200, body: '<div class="anomaly-modal__title">Prove it</div>' }, "for a bot's"],
  ["searxng", { status: 403, body: "Forbidden" }, "add json to search.formats"],
  [
    "searxng",
    { status: 200, body: { results: [], unresponsive_engines: [["a", "CAPTCHA"]] } },
    "did not answer: a CAPTCHA",
  ],
])("%s's reply %j is a failure with its cause", async ([name, reply, text], { folder }) => {
  const { engine, search } = await searching(folder, name);
  engine.replies.push(reply);
  expect(await search()).toEqual({ outcome: "failed", text: containing(text) });
});

test("an engine that does not answer is given up", async ({ folder }) => {
  const { engine, search } = await searching(folder, "tavily");
  engine.replies.push("hang");
  expect(await search()).toEqual({ outcome: "timeout", text: "Tavily did not answer within 10 s." });
});

test("a search goes through the proxy, with the login in an instance's URL", async ({ folder }) => {
  const proxy = await serve(() => {});
  onTestFinished(proxy.close);
  const withLogin = ({ settings }) => ({ base_url: settings.base_url.replace("//", "//me:dummy%40word@") });
  const { engine, search } = await searching(folder, "searxng", withLogin, { proxy: proxy.url });
  const tunnels = new Set();
  proxy.server.on("connect", ({ url }, socket) => {
    tunnels.add(url);
    socket.on("error", () => {}).write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(connect(engine.port, "127.0.0.1").on("error", () => {})).pipe(socket);
  });
  expect((await search()).outcome).toBe("ok");
  expect([...tunnels]).toEqual([`127.0.0.1:${engine.port}`]);
  expect(engine.searches).toMatchObject([{ key: `Basic ${btoa("me:dummy@word")}` }]);
});

const [OFF, ON] = [{ enabled: false }, { enabled: true }];
const KEYED = { enabled: true, api_keys: KEYS };
const SEARXNG = { enabled: true, base_url: "http://127.0.0.1:1" };

test.for([
  [{}, "duckduckgo", false, "web_search uses DuckDuckGo."],
  [{ brave: KEYED, searxng: SEARXNG, tavily: KEYED, duckduckgo: ON }, "brave", false, "uses Brave."],
  [{ searxng: SEARXNG, tavily: KEYED }, "searxng", false, "uses SearXNG."],
  [{ tavily: KEYED, duckduckgo: ON }, "tavily", false, "uses Tavily."],
  [{ provider: "Tavily", brave: KEYED, tavily: { api_keys: KEYS } }, "tavily", false, "uses Tavily."],
  [{ provider: "duckduckgo", brave: KEYED }, "duckduckgo", false, "uses DuckDuckGo."],
  [{ provider: "brave", brave: { ...KEYED, ...OFF } }, "duckduckgo", true, "tools.web.brave.enabled is false"],
  [{ provider: "searxng", tavily: KEYED }, "tavily", true, "tools.web.searxng.base_url is not set"],
  [{ provider: "kagi", brave: KEYED }, "brave", true, "cannot search with kagi"],
  [{ provider: "bing" }, "duckduckgo", true, 'tools.web.provider is "bing"'],
  [{ provider: "bing", duckduckgo: OFF }, undefined, true, "not offered"],
  [{ brave: ON, duckduckgo: OFF }, undefined, true, "tools.web.brave.api_keys is empty"],
  [{ duckduckgo: OFF, sogou: OFF }, undefined, true, "tools.web.duckduckgo.enabled is false"],
  [{ enabled: false, sogou: ON }, undefined, false, "tools.web.enabled is false"],
])("with %j the engine is %s", async ([web, engine, warn, text], { folder }) => {
  writeTo(join(folder, "config.json"), JSON.stringify({ tools: { web } }));
  const loaded = await loadConfig({ PICOCLAW_HOME: folder });
  expect(searchChoiceOf(loaded)).toEqual({ engine, warn, text: containing(text) });
  expect(loaded.warnings).toEqual([]);
});

test("with PicoClaw's default engines, start-up names the stand-in once, and it searches", async ({ site }) => {
  const engine = await localEngine("duckduckgo");
  const web = {
    sogou: { enabled: true, max_results: 5 },
    duckduckgo: { ...engine.settings, enabled: false, max_results: 1 },
  };
  site.model.script = rounds(calls("web_search", { query: "tea" }), says("Found."));
  const { stdout } = await site.configure({ tools: { web } }).gateway();
  expect(stdout.split("\n").filter((line) => line.includes("sogou"))).toEqual([
    containing(
      "web_search uses DuckDuckGo as a stand-in, although it is switched off: this version cannot search with sogou.",
    ),
  ]);
  site.telegram.say(MEMBER, "Go");
  await site.answered(MEMBER, "Found.");
  expect(site.model.results).toEqual([
    "Results for: tea (via DuckDuckGo)\n1. Café & co 1\n   https://example.com/1?a=1&b=2\n   It's a snippet",
  ]);
});
