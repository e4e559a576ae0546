import { expect } from "vitest";
import { GUEST, test } from "../support/contract.ts";
import { containing } from "../support/harness.ts";
import { eventually } from "../support/http.ts";
import { everything, Planted } from "../support/mcp.ts";
import { calls, rounds, says } from "../support/model.ts";
import { isRunning } from "../support/processes.ts";

const TOKEN = "dummy-token-of-a-server";
const mcp = (servers, settings) => ({
  tools: { mcp: { enabled: true, connect_wait_seconds: 60, servers, ...settings } },
});
const offered = ({ body }) => body.tools.map((tool) => tool.function.name);

test("the first turn waits for a server, shows its call, and does without one that is down", async ({
  chat,
  folder,
}) => {
  chat.site.write("dead.env", `API_TOKEN=${TOKEN}`);
  chat.site.write("copy.txt", `API_TOKEN=${TOKEN}`);
  const dead = { ...new Planted(folder).set("broken").entry, env_file: "dead.env" };
  chat.model.queue.push(
    calls("mcp_ev_get-sum", { a: 2, b: 3 }),
    calls("read_file", { path: "copy.txt" }),
    says("Five."),
  );
  const gateway = await chat.start(mcp({ ev: everything(), dead }), ["-d"]);

  chat.say("Add 2 and 3");
  await chat.sees(chat.dm, expect.stringMatching(/✓ .*mcp_ev_get-sum.*\{"a":2,"b":3\}/s), "Five.");
  expect(chat.model.results).toEqual(["The sum of 2 and 3 is 5.", containing("API_TOKEN=[FILTERED]")]);
  expect(chat.model.lastMessages[0].content).toContain("The MCP server dead is down");
  const log = gateway.stdout + gateway.stderr;
  expect(log.match(/\[WARN\] mcp: .*/g)).toEqual([containing("MCP server is down {server=dead, reason=It exited")]);
  expect(log + chat.model.requests.at(-1).raw).not.toContain(TOKEN);
});

test("a server that does not finish its handshake holds no turn up for good, and joins later", async ({
  chat,
  folder,
}) => {
  const slow = new Planted(folder).set("hold");
  const gateway = await chat.start(mcp({ slow: slow.entry }, { connect_wait_seconds: 0.5 }), ["-d"]);

  chat.say("Hi");
  await chat.sees(chat.dm, "Hello.");
  expect(chat.model.lastMessages[0].content).toContain("The MCP server slow is still connecting");
  expect(gateway.stdout + gateway.stderr).toContain("MCP server is still connecting {server=slow}");

  slow.unset("hold");
  await eventually(() => expect(gateway.stdout + gateway.stderr).toContain("MCP server connected"));
  chat.say("And now?");
  await chat.sees(chat.dm, "Hello.", "Hello.");
  expect(chat.model.requests.map((request) => offered(request).includes("mcp_slow_reply"))).toEqual([false, true]);
  expect(chat.model.lastMessages[0].content).not.toContain("still connecting");
});

test("a find lasts four more rounds, in its own conversation and across a restart", async ({ chat, folder }) => {
  const planted = new Planted(folder).set("tools", [{ name: "forecast" }, { name: "other" }]);
  const use = (day) => calls("mcp_p_forecast", { day });
  const ask = async (answer, replies, from = 1) => {
    const [before, place] = [chat.model.requests.length, chat.platform.direct(from)];
    chat.model.queue.push(...replies, says(answer));
    chat.say("Go on", { place, from });
    await chat.answered(place, answer);
    await chat.settled();
    return chat.model.requests.slice(before).map((request) => offered(request).includes("mcp_p_forecast"));
  };
  await chat.start(mcp({ p: planted.entry }, { discovery: { enabled: true, use_regex: true } }));

  expect(await ask("A", [calls("tool_search_tool_bm25", { query: "forecast" }), use(1)])).toEqual([false, true, true]);
  expect(await ask("B", [use(0)], 2)).toEqual([false, false]);
  expect(await ask("C", [])).toEqual([true]);
  await chat.gateway.kill("SIGTERM");
  await chat.restart();
  expect(await ask("D", [use(2), use(3), use(4), use(5)])).toEqual([true, true, true, false, false]);
  expect(await ask("E", [calls("tool_search_tool_regex", { pattern: "_fore" })], 2)).toEqual([false, true]);

  expect(planted.lines("calls")).toHaveLength(4);
  expect(chat.model.requests.flatMap(offered)).not.toContain("mcp_p_other");
});

test("a guest's call waits for a member", async ({ chat, folder }) => {
  const planted = new Planted(folder).set("tools", [{ name: "order" }]);
  chat.model.script = rounds(calls("mcp_p_order", { item: "tea" }), says("Ordered."));
  await chat.start({ open: true, ...mcp({ p: planted.entry }) });
  const place = chat.platform.direct(GUEST);

  chat.say("Order tea", { place, from: GUEST });
  await chat.request(chat.dm, "mcp_p_order");
  expect(planted.lines("calls")).toEqual([]);
  await chat.press(chat.dm, "Approve");
  await chat.answered(place, "Ordered.");
  expect(chat.model.results).toEqual(['order got {"item":"tea"}']);
});

test("a killed gateway leaves no server behind, and does not repeat the call under way", async ({ chat, folder }) => {
  const planted = new Planted(folder);
  chat.model.script = rounds(calls("mcp_p_dig_in", {}), calls("mcp_p_hang", {}), says("I cannot tell."));
  await chat.start(mcp({ p: planted.entry }));

  chat.say("Go");
  await eventually(() => expect(planted.lines("calls")).toEqual(["dig_in", "hang"]));
  await chat.gateway.kill();
  await eventually(() => expect(planted.pids.map(isRunning)).toEqual([false, false]));

  await chat.restart();
  await chat.answered(chat.dm, "I cannot tell.");
  expect(planted.lines("calls")).toEqual(["dig_in", "hang"]);
});

test("more tools than providers take are hidden, unless AGENT.md picks a few", async ({ chat, site, folder }) => {
  const tools = Array.from({ length: 120 }, (_, index) => ({ name: `t${index}`, inputSchema: { type: "object" } }));
  const gateway = await chat.start(mcp({ p: new Planted(folder).set("tools", tools).entry }));
  const last = () => offered(chat.model.requests.at(-1)).filter((name) => /^(mcp|tool_search)_/.test(name));
  chat.say("One");
  await chat.sees(chat.dm, "Hello.");
  expect(last()).toEqual(["tool_search_tool_bm25"]);
  expect(gateway.stdout).toContain("120 MCP tools are more than providers take");

  site.write("AGENT.md", "---\ntools: [mcp_p_t7]\n---\n");
  chat.say("Two");
  await chat.sees(chat.dm, "Hello.", "Hello.");
  expect(last()).toEqual(["mcp_p_t7"]);
  expect(chat.model.lastMessages[0].content).not.toContain("tool_search");
});
