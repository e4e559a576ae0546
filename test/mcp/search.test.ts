import { expect } from "vitest";
import { containing, test } from "../support/harness.ts";
import { connected, Planted } from "../support/mcp.ts";

const TOOLS = [
  { name: "getWeatherReport", description: "Conditions outside" },
  { name: "create_issue", description: "Open a ticket for a café" },
  { name: "list_issues", description: "Show tickets" },
  { name: "chaxun", description: "查询指定城市的天气预报" },
  { name: "fanyi", description: `翻译一段文字 ${"a".repeat(60)}!` },
];

function start(folder, discovery) {
  const servers = {
    p: { ...new Planted(folder).set("tools", TOOLS).entry, deferred: true },
    shown: { ...new Planted(folder, "shown").set("tools", [{ name: "weather" }]).entry, deferred: false },
  };
  return connected(folder, servers, { discovery: { enabled: true, ...discovery } });
}

test("words find hidden tools, inside names and in Chinese too", async ({ folder }) => {
  const { use, source, names, tool } = await start(folder, { max_search_results: 2 });
  const search = (query, more) => use("tool_search_tool_bm25", { query }, more);
  const finds = async (query) => (await search(query)).reveals;

  expect(source.offer().hidden).toEqual(names().filter((name) => name.startsWith("mcp_p_")));
  expect(source.offer().note).toContain("find them with tool_search_tool_bm25: p (5 tools).");
  expect(source.offer(["shown"])).toMatchObject({ tools: [{ name: "mcp_shown_weather" }], hidden: [], note: "" });
  expect(tool("tool_search_tool_bm25").reach).toBe("own_chat");
  expect(await finds("weather")).toEqual(["mcp_p_getweatherreport"]);
  expect(await finds("create an issue")).toEqual(["mcp_p_create_issue", "mcp_p_list_issues"]);
  expect(await finds("CAFE")).toEqual(["mcp_p_create_issue"]);
  expect(await finds("明天天气怎么样")).toEqual(["mcp_p_chaxun"]);
  expect(await search("ticket 翻译")).toMatchObject({ reveals: { length: 2 }, text: containing("1 more matched") });
  expect(await search("?!")).toEqual({ outcome: "ok", text: "No tools found. Try other words." });
  expect((await search("weather", { hidden: [] })).reveals).toBeUndefined();
});

test("a pattern finds hidden tools, and a bad one is an error that holds nothing up", async ({ folder }) => {
  const { use, tool } = await start(folder, { use_bm25: false, use_regex: true });
  const search = (pattern) => use("tool_search_tool_regex", { pattern });

  expect(tool("tool_search_tool_bm25")).toBeUndefined();
  expect((await search("(?i)天气|ISSUES$")).reveals).toEqual(["mcp_p_list_issues", "mcp_p_chaxun"]);
  expect(await search("(")).toEqual({ outcome: "invalid", text: containing("Unterminated group") });
  expect(await search("天".repeat(67))).toEqual({ outcome: "invalid", text: containing("200 bytes") });
  expect(await search("(a+)+$")).toEqual({ outcome: "timeout", text: containing("takes too long") });
});

test("nothing is hidden where no search could find it", async ({ folder }) => {
  for (const discovery of [{ enabled: false }, { use_bm25: false }]) {
    const { source, warnings } = await start(folder, discovery);
    expect(source.offer()).toMatchObject({ tools: { length: 6 }, hidden: [], note: "" });
    expect(warnings()).toHaveLength(discovery.enabled === false ? 0 : 1);
  }
});
