import { expect } from "vitest";
import { GUEST, test } from "../../support/contract.ts";
import { CAPTURED, clientOf, forked, runOf } from "../../support/debug.ts";
import { Planted } from "../../support/mcp.ts";
import { calls, delta, says } from "../../support/model.ts";
import { localEngine } from "../../tools/search-engines.ts";

const QUIET = { feedback: { enabled: false } };
const exec = (command) => calls("exec", { command });
const read = (path) => calls("read_file", { path });
const finding = (code, ...evidence) => ({
  code,
  message: expect.toSatisfy((message) => evidence.every((each) => message.includes(each))),
});

const using = (prompt_tokens, content) => ({
  events: [
    delta({ content }, "stop"),
    { choices: [], usage: { prompt_tokens, completion_tokens: 10 } },
    "data: [DONE]",
  ],
});

/** Each question goes to a group of its own, so that it has no history, unless it is given a place. */
function asker(chat) {
  let groups = 1;
  return async (question, replies, { place = chat.platform.group(++groups), from, meanwhile } = {}) => {
    chat.model.queue.push(...replies);
    chat.say(question, { place, from });
    await meanwhile?.();
    const run = await runOf(clientOf(chat.site), question);
    await chat.settled();
    expect(chat.model.queue).toEqual([]);
    return run;
  };
}

test("each rule fires on its fault, and is quiet on the healthy run beside it", async ({ chat, site }) => {
  const engine = await localEngine("searxng");
  site.write("sales.csv", "month,revenue\njan,1200\nfeb,1350\n");
  site.write("app.log", "GET /health 200\n".repeat(4000));
  await chat.start({
    ...QUIET,
    defaults: { max_tool_iterations: 6 },
    tools: { web: { searxng: engine.settings }, cron: { enabled: false } },
  });
  const [ask, client] = [asker(chat), clientOf(site)];
  const found = async (...turn) => (await ask(...turn)).findings;

  expect(await found("Hi", [says("Hello. I can send files and run commands.")])).toEqual([]);

  const failed = await ask("Deploy", [exec("echo no space >&2; exit 3"), says("All is well.")]);
  expect(failed.findings).toMatchObject([
    finding("tool_failed", "`exec`", "exit 3", "`exited with code 3`, `no space`"),
  ]);
  const { trace } = await client.getTrace(failed.runId);
  expect(failed.findings[0].callIds).toEqual([trace.calls[0].callId]);
  expect(await found("Show the sales", [read("sale.csv"), read("sales.csv"), says("Two months.")])).toEqual([]);

  const search = (query) => calls("web_search", { query });
  expect(await found("When is it open?", [search("nothing"), says("At nine.")])).toMatchObject([
    finding("empty_result", "`web_search` (`nothing`)"),
  ]);
  expect(await found("When is it shut?", [search("nothing"), search("hours"), says("At five.")])).toEqual([]);

  expect(await found("Remind me at 5 to leave", [says("I cannot.")])).toMatchObject([
    finding("tool_not_offered", "`cron`", "tools.cron.enabled is false"),
  ]);
  expect(await found("Mail Bo", [calls("send_email", {}), says("I cannot.")])).toMatchObject([
    finding("tool_not_offered", "`send_email`", "no tool of that name"),
  ]);
  expect(await found("Remind me what cron is", [says("A scheduler.")])).toEqual([]);

  expect(await found("Tell all", [says("In the beginning", { finish: "length" })])).toMatchObject([
    finding("output_truncated", "after 10 tokens", "max_tokens from 32768"),
  ]);

  const again = (count) => Array.from({ length: count }, () => read("sales.csv"));
  expect(await found("Look", [...again(3), says("Seen.")])).toMatchObject([
    finding("tool_loop", "sales.csv", "3 times"),
  ]);
  expect(
    await found(
      "Count",
      [1, 2, 3, 4, 5, 6].map((n) => exec(`echo ${n}`)),
    ),
  ).toMatchObject([finding("tool_loop", "limit of 6 rounds", "max_tool_iterations")]);
  expect(await found("Wait", [...Array(4).fill(exec("sleep 0.01; echo pending")), says("Not yet.")])).toEqual([]);

  expect(await found("Email Bo", [says("I've sent the email.")])).toMatchObject([
    finding("unbacked_claim", "I've sent the email.", "it made no call"),
  ]);
  const write = calls("write_file", { path: "notes.md", content: "Milk" });
  expect(await found("Note milk", [write, says("I've saved it to notes.md.")])).toEqual([]);

  expect(await found("What is the total?", [read("sales.csv"), says("It is 2,550.")])).toMatchObject([
    finding("uncomputed_figure", "`2,550`", "`read_file` only read data"),
  ]);
  expect(await found("What is the sum?", [exec("echo $((1200 + 1350))"), says("It is 2,550.")])).toEqual([]);

  expect(await found("Is it up?", [read("app.log"), says("Yes.")])).toMatchObject([
    finding("context_bloat", "the result of `read_file` (`app.log`)"),
  ]);
  await ask("Go on for long", [says("and on ".repeat(13_000))], { place: chat.dm });
  expect(await found("Well?", [using(24_000, "Yes.")], { place: chat.dm })).toMatchObject([
    finding("context_bloat", "24,000 input tokens", "the history of 1 turn"),
  ]);
  site.write("AGENT.md", "Be kind. ".repeat(5000));
  const bloated = await ask("Hello", [says("Hello.")]);
  expect(bloated.findings).toMatchObject([finding("context_bloat", "`instructions` (`AGENT.md`)")]);

  // A fork is judged by its own record.
  const copy = await forked(client, failed, "before_prompt_build", CAPTURED);
  expect(copy.findings.map(({ code }) => code)).toContain("tool_failed");
  const mended = await forked(client, failed, "before_tool_call", { ...CAPTURED, mockResults: { exec: "Deployed" } });
  expect(mended).toMatchObject({ status: "completed", findings: [] });
});

test.concurrent("a dear run and a stand-in model are found, and a fork's own model is no stand-in", async ({
  chat,
  site,
}) => {
  await chat.start({
    ...{ ...QUIET, models: ["backup"], defaults: { model_fallbacks: ["backup"] } },
    model: { price: { input: 10, output: 10 } },
  });
  const [ask, client] = [asker(chat), clientOf(site)];
  for (const question of ["One", "Two", "Three"]) expect((await ask(question, [says("Yes.")])).findings).toEqual([]);
  const usual = await ask("Four", [calls("list_dir", { path: "." }), using(500, "Yes.")]);
  expect(usual.findings).toEqual([]);
  expect((await ask("Five", [using(2190, "Yes.")], { place: chat.dm })).findings).toMatchObject([
    finding("cost_outlier", "$0.022", "20 times", "$0.0011"),
  ]);
  expect(await chat.command("why")).toMatch(/\nCost: \$0\.022\n.*\nFindings:\n+• cost_outlier It cost/s);

  const other = await forked(client, usual, "after_tool_call", { modelOverride: { model: "backup" } });
  expect(other).toMatchObject({ model: "backup", findings: [] });
  const fell = await ask("Six", [{ status: 429 }, says("Yes.")]);
  expect(fell.findings).toMatchObject([finding("model_fallback", "`backup` answered in place of `test`", "HTTP 429")]);
  expect((await ask("Seven", [says("Yes.")])).findings).toMatchObject([finding("model_fallback", "cooling down")]);
  expect((await forked(client, fell, "before_prompt_build", CAPTURED)).findings).toMatchObject([
    { code: "model_fallback" },
  ]);
});

test.concurrent("a tool that is withheld or hidden is named with the reason, and a denial is no fault", async ({
  chat,
  site,
  folder,
}) => {
  const planted = new Planted(folder).set("tools", [{ name: "forecast", inputSchema: { type: "object" } }]);
  const mcp = { enabled: true, connect_wait_seconds: 60, servers: { p: planted.entry }, discovery: { enabled: true } };
  await chat.start({ ...QUIET, open: true, tools: { mcp } });
  const ask = asker(chat);
  const guest = { place: chat.platform.direct(GUEST), from: GUEST };

  expect((await ask("Run `uptime`", [says("I cannot.")], guest)).findings).toMatchObject([
    finding("tool_not_offered", "`exec`", "guests may not run commands"),
  ]);
  expect(await chat.command("why", guest)).toContain("guests may not run commands");

  const write = calls("write_file", { path: "a.txt", content: "A" });
  const meanwhile = () => chat.request(chat.dm).then(() => chat.press(chat.dm, "Deny"));
  const denied = await ask("Keep this", [write, says("That was not allowed.")], { ...guest, meanwhile });
  expect(denied.findings).toEqual([]);
  expect((await forked(clientOf(site), denied, "before_prompt_build", CAPTURED)).findings).toEqual([]);

  const forecast = calls("mcp_p_forecast", {});
  expect((await ask("Will it rain?", [forecast, says("Who knows.")])).findings).toMatchObject([
    finding("tool_not_offered", "`mcp_p_forecast`", "hidden until a tool search"),
  ]);
  const search = calls("tool_search_tool_bm25", { query: "forecast" });
  expect((await ask("Use forecast", [forecast, search, forecast, says("Rain.")])).findings).toEqual([]);
});

test.concurrent("/why quotes the record only to a member in a direct chat", async ({ chat, site }) => {
  site.write("AGENT.md", "Be kind. ".repeat(5000));
  await chat.start({ ...QUIET, open: true, session: { dimensions: ["sender"] } });
  const ask = asker(chat);
  const replies = [read("payroll.csv"), says("I've emailed the layoffs list, @everyone.")];
  const shown = ["tool_failed", "context_bloat", "unbacked_claim"];
  const kept = ["payroll.csv", "AGENT.md", "layoffs"];

  await ask("See to it", replies, { place: chat.dm });
  const direct = await chat.command("why");
  for (const words of [...shown, ...kept]) expect(direct).toContain(words);
  // The member's conversation spans their chats, so this is the turn from the direct one.
  const inGroup = await chat.command("why", { place: chat.group });
  for (const words of shown) expect(inGroup).toContain(words);
  for (const words of kept) expect(inGroup).not.toContain(words);

  const guest = { place: chat.platform.direct(GUEST), from: GUEST };
  await ask("Hello", [says("Hello.")], guest);
  const toGuest = await chat.command("why", guest);
  expect(toGuest).toContain("context_bloat");
  expect(toGuest).not.toContain("AGENT.md");
  expect(chat.model.requests).toHaveLength(3);
});

test.concurrent("an imported turn is judged like our own", async ({ chat, site }) => {
  await chat.start();
  const assistant = (content, stopReason) => ({
    ...{ role: "assistant", content, stopReason, provider: "demo", model: "demo" },
    usage: { input: 15_000, output: 20, cacheRead: 0, cacheWrite: 0 },
  });
  const turn = (id, question, path, result, isError, text) => [
    { role: "user", content: question },
    assistant([{ type: "toolCall", id, name: "read", arguments: { path } }], "toolUse"),
    { role: "toolResult", toolCallId: id, toolName: "read", content: [{ type: "text", text: result }], isError },
    assistant([{ type: "text", text }], "stop"),
  ];
  const entries = [
    ...turn("a", "What is on my list?", "list.md", "Tea", false, "Tea."),
    ...turn("b", "What is the total in costs.csv?", "costs.csv", "File not found", true, "It is 412."),
  ].map((message, index) => ({
    ...{ type: "message", id: `m${index}`, parentId: index ? `m${index - 1}` : null, message },
    timestamp: new Date(2026, 0, 1, 0, 0, index).toISOString(),
  }));
  const lines = [{ type: "session", version: 4, id: "s", timestamp: entries[0].timestamp }, ...entries];
  const client = clientOf(site);
  const { runIds } = await client.importTrajectory(lines.map((line) => JSON.stringify(line)).join("\n"));
  const runs = await Promise.all(runIds.map(async (id) => (await client.getRun(id)).run));
  expect(runs.map(({ findings }) => findings)).toMatchObject([
    [],
    [finding("tool_failed", "`read` (`costs.csv`)", "File not found"), finding("uncomputed_figure", "`412`")],
  ]);
});
