import { join } from "node:path";
import { expect } from "vitest";
import { containing, test, writeTo } from "../support/harness.ts";
import { eventually, freePort, sendJson } from "../support/http.ts";
import { connected, everythingOverHttp, Planted } from "../support/mcp.ts";
import { isRunning } from "../support/processes.ts";

const TOKEN = "dummy-token-of-a-server";
const UNKNOWN = { outcome: "interrupted", text: containing("outcome is unknown") };

test("a server that exits at start is named once, in steady words, and comes back", async ({ folder }) => {
  const planted = new Planted(folder).set("broken");
  const p = { ...planted.entry, env: { API_TOKEN: TOKEN } };
  const { source, names, warnings, logged } = await connected(folder, { p });
  const reason = `It exited with code 1: Error: no licence for [FILTERED] in process ${planted.pids[0]}`;

  await eventually(() => expect(planted.pids.length).toBeGreaterThan(2));
  expect(source.offer()).toEqual({
    tools: [],
    hidden: [],
    note: `The MCP server p is down, so its tools are missing. ${reason}`,
  });
  expect(source.offer(["other"]).note).toBe("");
  planted.unset("broken");

  await eventually(() => expect(names()).toHaveLength(8));
  expect(source.offer().note).toBe("");
  expect(warnings()).toMatchObject([{ msg: "MCP server is down", server: "p", reason }]);
  expect(logged).toContainEqual(expect.objectContaining({ level: "debug", server: "p", line: "listening" }));
  expect(JSON.stringify(logged)).not.toContain(TOKEN);
});

test("a misconfigured server is down with its cause", async ({ folder }) => {
  writeTo(join(folder, "workspace", "bad.env"), `A=1\n${TOKEN}\n`);
  const { entry } = await everythingOverHttp({ authorization: "Bearer other" });
  const cases = [
    [{}, "It has neither a command nor a url."],
    [{ type: "http", command: "x" }, "Its type is http, but it has no url."],
    [{ command: "no-such-program" }, "The command no-such-program was not found."],
    [{ command: join(folder, "config.json") }, "config.json is not executable."],
    [{ command: "x", env_file: "none.env" }, "none.env does not exist."],
    [{ command: "x", env_file: "bad.env" }, `Line 2 of env_file ${folder}/workspace/bad.env is not NAME=value.`],
    [entry, "It answered HTTP 401. Check its headers."],
  ];
  const servers = Object.fromEntries(cases.map(([server], index) => [`s${index}`, { enabled: true, ...server }]));
  const { source } = await connected(folder, { ...servers, off: { command: "x" } });

  expect(source.offer().note.split("\n")).toEqual(cases.map(([, reason]) => containing(reason)));
});

test("a call during which the server dies is not repeated, and the next finds a new process", async ({ folder }) => {
  const planted = new Planted(folder);
  const { use, run, tool } = await connected(folder, { p: planted.entry });
  const [reply, crash] = [tool("mcp_p_reply"), tool("mcp_p_crash")];

  expect(await use("mcp_p_crash")).toEqual({ ...UNKNOWN, text: expect.stringMatching(/code 3.*\n.*is unknown/) });
  expect(await run(reply, { content: [] })).toMatchObject({ outcome: "ok" });
  planted.set("broken");
  await run(crash);
  expect(await run(reply)).toEqual({
    outcome: "failed",
    text: containing("did not take the call. It exited with code 1"),
  });
  expect(planted.lines("calls")).toEqual(["crash", "reply", "crash"]);
});

test("a stop cancels the call at the server", async ({ folder }) => {
  const planted = new Planted(folder);
  const { use } = await connected(folder, { p: planted.entry });
  const stop = new AbortController();
  const call = use("mcp_p_hang", {}, { signal: stop.signal });

  await eventually(() => expect(planted.lines("calls")).toEqual(["hang"]));
  stop.abort(new Error("Stopped"));
  await expect(call).rejects.toThrow("Stopped");
  await eventually(() => expect(planted.lines("calls")).toEqual(["hang", "(cancelled)"]));
});

test("a call times out, and a server that answers nothing any more is replaced", async ({ folder }) => {
  const planted = new Planted(folder);
  const { use, names } = await connected(folder, { p: planted.entry }, { timeout_seconds: 0.5 });

  expect(await use("mcp_p_freeze")).toEqual({ ...UNKNOWN, outcome: "timeout", reason: "timed out after 500 ms" });
  await eventually(() => expect([planted.pids.map(isRunning), names().length]).toEqual([[false, true], 8]));
});

test("closing ends a server that will not leave, and its children", async ({ folder }) => {
  const planted = new Planted(folder);
  const { use, source, warnings } = await connected(folder, { p: planted.entry });
  await use("mcp_p_dig_in");

  await source.close();
  await eventually(() => expect(planted.pids.map(isRunning)).toEqual([false, false]));
  expect(warnings()).toEqual([]);
});

for (const status of [404, 400]) {
  test(`a session forgotten with a ${status} is replaced, and each call runs once`, async ({ folder }) => {
    const front = await everythingOverHttp({ authorization: `Bearer ${TOKEN}` });
    const ev = { ...front.entry, headers: { Authorization: `Bearer ${TOKEN}` } };
    const { use, warnings, source } = await connected(folder, { ev });
    front.unknownStatus = status;
    front.sessions.clear();

    const replies = await Promise.all(["a", "b", "c"].map((message) => use("mcp_ev_echo", { message })));
    expect(replies.map(({ text }) => text)).toEqual(["Echo: a", "Echo: b", "Echo: c"]);
    expect([front.opened, front.calls.length, warnings()]).toEqual([2, 3, []]);
    await source.close();
    await eventually(() => expect(front.sessions.size).toBe(0));
  });
}

test("an HTTP call whose reply is lost is not repeated", async ({ folder }) => {
  const front = await everythingOverHttp();
  const { use } = await connected(folder, { ev: front.entry });
  const faults = [
    (response) => response.destroy(),
    (response) => response.writeHead(200, { "content-type": "text/event-stream" }).end(": nothing\n\n"),
    (response) => sendJson(response, 502, { error: "Bad gateway" }),
  ];

  for (const fault of faults) {
    front.fault = fault;
    expect(await use("mcp_ev_toggle-simulated-logging")).toEqual(UNKNOWN);
  }
  expect(front.calls).toHaveLength(3);
  front.fault = undefined;
  expect((await use("mcp_ev_echo", { message: "hi" })).text).toBe("Echo: hi");
});

for (const stream of [true, false]) {
  test(`an HTTP server ${stream ? "with" : "without"} a standing stream goes away and comes back`, async ({
    folder,
  }) => {
    const options = { port: await freePort(), stream, authorization: `Basic ${btoa("ana:dummy pass@word")}` };
    const front = await everythingOverHttp(options);
    const url = front.entry.url.replace("//", "//ana:dummy%20pass%40word@");
    const { use, run, tool, source, masker } = await connected(folder, { ev: { enabled: true, url } });
    const echo = tool("mcp_ev_echo");
    await run(echo, { message: "hi" });

    front.stop();
    if (!stream) expect(await run(echo, { message: "hi" })).toMatchObject({ outcome: "failed" });
    await eventually(() => expect(source.offer().note).toContain("The MCP server ev is down"));
    await everythingOverHttp(options);
    await eventually(() => expect(source.offer().note).toBe(""));
    expect((await use("mcp_ev_echo", { message: "hi" })).text).toBe("Echo: hi");
    expect(masker.redact(`${options.authorization} dummy pass@word`)).toBe("Basic [FILTERED] [FILTERED]");
  });
}
