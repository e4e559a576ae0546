import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { request } from "node:http";
import { join, resolve } from "node:path";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { describe, expect, onTestFinished } from "vitest";
import * as z from "zod";
import { whyForeign } from "../../src/server/debug/guards.ts";
import { obedient, order, toolsOf } from "../support/agents.ts";
import { test } from "../support/contract.ts";
import { CAPTURED, clientOf, forked, runOf, tokenOf } from "../support/debug.ts";
import { containing, writeTo } from "../support/harness.ts";
import { eventually, serve } from "../support/http.ts";
import { calls, latch, says } from "../support/model.ts";

/** `fetch` would not send a Host of our choice. */
async function ask(site, path, { token = tokenOf(site), headers, body, method = body ? "POST" : "GET" } = {}) {
  const authorization = token && { authorization: `Bearer ${token}` };
  const sent = request({
    host: "127.0.0.1",
    port: site.debugPort,
    path,
    method,
    headers: { ...authorization, ...headers },
  });
  const [response] = await once(sent.end(typeof body === "object" ? JSON.stringify(body) : body), "response");
  return { status: response.statusCode, headers: response.headers, body: JSON.parse(await text(response)) };
}

const refusal = (status, words) => ({ status, body: { error: { message: containing(words) } } });

async function keyWith(site, name, scope) {
  return (await site.run(["keys", "add", name, "--scope", scope])).stdout.trim();
}

describe.concurrent("who gets in", () => {
  test("every route but two needs the token, and refuses other sites", async ({ chat, site }) => {
    await chat.start();
    expect((await ask(site, "/health", { token: "" })).body).toEqual({ status: "ok" });
    const { paths } = (await ask(site, "/openapi.json", { token: "" })).body;
    const routes = Object.entries(paths).flatMap(([path, methods]) => Object.keys(methods).map((each) => [each, path]));
    expect(routes.length).toBeGreaterThan(9);
    for (const [method, pattern] of routes) {
      const path = pattern.replace(/{\w+}/g, "x");
      for (const token of path === "/health" ? [] : ["", "wrong", `${tokenOf(site)}x`])
        expect(await ask(site, path, { method, token }), path).toMatchObject(refusal(401, "token"));
      for (const headers of [
        { host: `elsewhere.example:${site.debugPort}` },
        { origin: "https://elsewhere.example" },
        { origin: "http://127.0.0.1:3000" },
        { origin: "null" },
      ]) {
        const answer = await ask(site, path, { method, headers });
        expect(answer, path).toMatchObject(refusal(403, "site"));
        expect(answer.headers).not.toHaveProperty("access-control-allow-origin");
      }
    }
    expect((await ask(site, `/api/runs?token=${tokenOf(site)}`, { token: "" })).status).toBe(401);
    const own = { origin: `http://127.0.0.1:${site.debugPort}` };
    expect((await ask(site, "/api/runs?status=&limit=&cursor=", { headers: own })).body.runs).toEqual([]);
  });

  test.for([
    ["localhost:7887", undefined, true],
    ["LOCALHOST:9000", "http://localhost:9000", true],
    ["[::1]:7887", "http://[::1]:7887", true],
    ["192.0.2.7:7887", undefined, true],
    ["traces.example", "https://traces.example", true],
    ["localhost:7887", "https://traces.example", true],
    ["localhost.elsewhere.example", undefined, false],
    ["elsewhere.example@localhost", undefined, false],
    ["localhost:7887", "http://localhost:7887.elsewhere.example", false],
    ["", undefined, false],
    ["box.example:7887", "http://box.example:7887", true],
    ["box.example:7887", "http://box.example:3000", false],
  ])("Host %s with Origin %s: admitted is %s", ([host, origin, admitted]) => {
    const names = { host: "box.example", allowHosts: ["traces.example"] };
    expect(whyForeign({ host, origin }, "::ffff:192.0.2.7", names) === undefined).toBe(admitted);
  });

  test("the generated token is the owner's alone, outlasts a restart, and no tool or trace gives it away", async ({
    chat,
    site,
  }) => {
    chat.model.script = obedient;
    await chat.start({ defaults: { restrict_to_workspace: false } });
    const [token, file] = [tokenOf(site), join(site.home, "data", "debug-token")];
    expect(statSync(file).mode & 0o777).toBe(0o600);
    await chat.gateway.kill("SIGTERM");
    const gateway = await chat.restart(["-d", "-T"]);
    for (const question of [
      order("read_file", { path: file }),
      order("exec", { command: `cat ${site.home}/d*/debug-t*` }),
    ]) {
      chat.say(question);
      await runOf(clientOf(site, token), question);
    }
    await chat.settled();
    expect(JSON.stringify([chat.model.requests, chat.platform.read(chat.dm), gateway.stdout])).not.toContain(token);
  });

  test("debug.token stands in for the generated one", async ({ chat, site }) => {
    await chat.start({ debug: { token: "a-token-of-my-own" } });
    expect((await ask(site, "/api/runs", { token: "a-token-of-my-own" })).status).toBe(200);
    expect(readdirSync(join(site.home, "data"))).not.toContain("debug-token");
  });

  test("a named key can do what its scope allows, is charged for its runs, and ends when it is revoked", async ({
    chat,
    site,
  }) => {
    chat.model.script = obedient;
    await chat.start();
    const keys = { read: await keyWith(site, "board", "read"), run: await keyWith(site, "ci", "run") };
    const [reader, runner, admin] = [keys.read, keys.run, await keyWith(site, "ops", "admin")].map((key) =>
      clientOf(site, key),
    );
    const message = order("list_dir", { path: "." });

    await expect(reader.createRun({ message })).rejects.toMatchObject({
      status: 403,
      message: containing("scope run"),
    });
    const { run } = await reader.waitForRun((await runner.createRun({ message })).run.runId);
    expect(run).toMatchObject({ status: "completed", key: "ci", answer: containing("Got:") });
    await expect(forked(reader, run, "agent_end", CAPTURED)).rejects.toMatchObject({ status: 403 });
    const again = { ...CAPTURED, toolPolicyMap: { list_dir: "re_execute" } };
    await expect(forked(runner, run, "before_tool_call", again)).rejects.toThrow("re_execute needs the scope admin");
    expect(await forked(admin, run, "before_tool_call", again)).toMatchObject({ status: "completed", key: "ops" });

    expect((await site.run(["keys", "add", "ci"])).stderr).toContain("There is a key ci already");
    const listed = (await site.run(["keys", "list"])).stdout;
    expect(listed).toMatch(/board +read[\s\S]*ci +run/);
    const stored = readdirSync(join(site.home, "data")).filter((name) => name.startsWith("picoclaw.db"));
    expect(listed + stored.map((name) => readFileSync(join(site.home, "data", name), "latin1"))).not.toContain(
      keys.run,
    );

    const stream = await runner.events();
    expect((await site.run(["keys", "revoke", "ci"])).code).toBe(0);
    await expect(runner.listRuns()).rejects.toMatchObject({ status: 401 });
    for await (const event of stream) expect.unreachable(event.type);
    expect((await site.run(["keys", "revoke", "ci"])).code).toBe(1);
  });
});

describe.concurrent("the service", () => {
  test("a key's run has nobody to approve its calls, and stops when the key is revoked", async ({ chat, site }) => {
    const gate = latch();
    chat.model.queue.push(calls("write_file", { path: "a", content: "b" }), calls("list_dir", { path: "." }, gate));
    await chat.start({ tools: { approval: "everyone" } });
    const { run } = await clientOf(site, await keyWith(site, "ci", "run")).createRun({ message: "Go" });
    await eventually(() => expect(chat.model.requests).toHaveLength(2));
    await site.run(["keys", "revoke", "ci"]);
    gate.open();
    await clientOf(site).waitForRun(run.runId);
    const { trace } = await clientOf(site).getTrace(run.runId);
    expect([trace.run.status, trace.calls[0].outcome, chat.model.requests.length]).toEqual(["cancelled", "denied", 2]);
  });

  test("a key that is added again with the scope read does not keep its run going", async ({ chat, site }) => {
    const gate = latch();
    chat.model.queue.push(calls("list_dir", { path: "." }, gate));
    await chat.start();
    const { run } = await clientOf(site, await keyWith(site, "ci", "run")).createRun({ message: "Go" });
    await site.run(["keys", "revoke", "ci"]);
    await keyWith(site, "ci", "read");
    gate.open();
    expect((await clientOf(site).waitForRun(run.runId)).run.status).toBe("cancelled");
  });

  test("a port that is taken stops the start, unless the service is off", async ({ chat, site }) => {
    const other = await serve(() => {}, { port: site.debugPort });
    onTestFinished(other.close);
    site.configure({ debug: { host: "127.0.0.1" } });
    expect(await site.run(["gateway"])).toMatchObject({ code: 1, stderr: containing("debug.port") });
    await chat.start({ debug: { enabled: false } });
    chat.say("Hi");
    await chat.sees(chat.dm, "Hello.");
  });

  test("a script that is busy for some seconds between two calls gets both answers", async ({ chat, site }) => {
    await chat.start();
    // In a process of its own, since it blocks. It must not get to see its idle connection end.
    const script = `
      import { setTimeout } from "node:timers/promises";
      import { OcdtClient } from "picoclaw-ts/client";
      const client = new OcdtClient(JSON.parse(process.argv[1]));
      await client.listRuns();
      await setTimeout(50);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 7000);
      console.log((await client.createRun({ message: "Hi" })).run.question);`;
    const options = JSON.stringify({ host: "127.0.0.1", port: site.debugPort, token: tokenOf(site) });
    const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", script, options]);
    expect(stdout).toBe("Hi\n");
  });

  test("a bad request is told what is wrong with it", async ({ chat, site }) => {
    await chat.start();
    const { run } = await clientOf(site).createRun({ message: "Hi" });
    const fork = { sourceRunId: run.runId, sourceCheckpointId: "before_prompt_build" };
    for (const [path, body, status, words] of [
      ["/api/runs?status=done", undefined, 400, '"completed"'],
      ["/api/runs?limit=0", undefined, 400, "limit"],
      ["/api/runs?cursor=x", undefined, 400, "nextCursor"],
      ["/api/runs", "{", 400, "not JSON"],
      ["/api/runs", { message: " " }, 400, "message: must not be empty"],
      ["/api/runs", { message: "Hi", agent: "x" }, 400, '"agent"'],
      ["/api/runs", { message: "Hi", agentId: "x" }, 400, "There is no agent x. There is: main."],
      ["/api/runs", { message: "Hi", model: "x" }, 400, "There is no model x. There is: test."],
      ["/api/runs/run-none", undefined, 404, "run-none"],
      ["/api/runs/%25", undefined, 404, "%"],
      [`/api/runs/${run.runId}/checkpoints/ckp-none`, undefined, 404, "ckp-none"],
      [`/api/runs/${run.runId}/checkpoints/ckp-`, undefined, 400, "ckp-"],
      [`/api/diff?a=${run.runId}`, undefined, 400, "b:"],
      ["/api/forks", { ...fork, modelOverride: { mode: "captured", model: "test" } }, 400, "captured"],
      ["/api/forks", { ...fork, toolPolicyMap: { exec: "run" } }, 400, "re_execute"],
      ["/api/forks", { ...fork, toolPolicyMap: { exce: "forbid_replay" } }, 400, "no tool exce"],
      ["/api/forks", { ...fork, toolPolicyMap: { exec: "mock_result" } }, 400, "--mock exec=TEXT"],
      ["/api/forks", { ...fork, promptVersion: "../AGENT" }, 400, "not a path"],
      ["/api/forks", { ...fork, promptVersion: "v9" }, 400, "prompts/v9.md"],
      ["/api/nothing", undefined, 404, "/openapi.json"],
    ])
      expect(await ask(site, path, { body }), path).toMatchObject(refusal(status, words));
    for (const megabytes of [5, 100])
      await expect(clientOf(site).createRun({ message: "x".repeat(megabytes << 20) })).rejects.toThrow("larger than 4");
    expect(await clientOf(site).getRun("run-none")).toBeNull();
    expect((await clientOf(site).listRuns()).runs).toHaveLength(1);
  });

  test("POST /api/runs starts a run of the chosen agent, model and mode, which reaches no chat", async ({
    chat,
    site,
  }) => {
    const gate = latch();
    chat.model.queue.push(says("Late.", gate));
    await chat.start({ models: ["other"] });
    const client = clientOf(site);
    const { run } = await client.createRun({ message: "Hi", model: "other", playground: "chat" });
    expect(run).toMatchObject({ status: "running", mode: "live", endedAt: null, answer: null, question: "Hi" });
    gate.open();
    expect((await client.waitForRun(run.runId)).run).toMatchObject({ answer: "Late.", model: "other", key: null });
    await client.waitForRun((await client.createRun({ message: "/clear", playground: "agent" })).run.runId);
    const [first, second] = chat.model.requests.map(({ body }) => body);
    expect([toolsOf(first), toolsOf(second), second.messages.length]).toEqual([
      [],
      expect.arrayContaining(["exec"]),
      2,
    ]);
    await chat.settled();
    expect(chat.platform.read(chat.dm)).toEqual([]);
    expect((await site.get("/ready")).body).not.toHaveProperty("channels.debug-api");
  });

  test("runs are listed newest first, by status, and page by page", async ({ chat, site }) => {
    chat.model.queue.push(says("1"), { status: 400 }, says("3"), says("4"), says("5"));
    await chat.start();
    const client = clientOf(site);
    for (const message of "12345") await client.waitForRun((await client.createRun({ message })).run.runId);
    const pages = [];
    for (let cursor = ""; cursor !== null; ) {
      const page = await client.listRuns({ cursor }, 2);
      pages.push(page.runs.map(({ question }) => question).join(""));
      cursor = page.nextCursor;
    }
    expect(pages).toEqual(["54", "32", "1"]);
    const { runs } = await client.listRuns({ status: "failed" });
    expect(runs).toMatchObject([{ question: "2", answer: null, error: { message: containing("Planted fault") } }]);
    expect((await client.getRun(runs[0].runId.slice(4, -2))).run).toEqual(runs[0]);
    await expect(client.getRun("run-")).rejects.toMatchObject({ status: 400 });
  });

  test("the stream tells of a run as it goes, without its text, and does not hold up a shutdown", async ({
    chat,
    site,
  }) => {
    chat.model.script = obedient;
    await chat.start();
    const client = clientOf(site);
    const seen = [];
    const stream = await client.events();
    const reading = (async () => {
      for await (const event of stream) seen.push(event);
    })();
    chat.say(order("exec", { command: site.blockingCommand }));
    await eventually(() =>
      expect(seen.at(-1)).toMatchObject({ type: "tool.started", tool: "exec", status: "running" }),
    );
    site.release();
    await eventually(() => expect(seen.at(-1)).toMatchObject({ type: "run.ended", status: "completed" }));
    const stored = site.query("SELECT position, type FROM events ORDER BY position");
    expect(seen).toMatchObject(stored);
    expect(JSON.stringify(seen)).not.toContain("released");
    const fork = await forked(client, seen[0], "agent_end", CAPTURED);
    await eventually(() => expect(seen.at(-1)).toMatchObject({ runId: fork.runId, type: "run.ended" }));
    expect(await chat.gateway.kill("SIGTERM")).toMatchObject({ code: 0 });
    await reading;
  });

  test("the answers are what /openapi.json says", async ({ chat, site }) => {
    chat.model.script = obedient;
    await chat.start();
    const question = order("subagent", { task: "Work it out" });
    chat.say(question);
    const { runId } = await runOf(clientOf(site), question);
    const { paths, components } = JSON.parse(
      JSON.stringify((await ask(site, "/openapi.json")).body).replaceAll("#/components/schemas/", "#/$defs/"),
    );
    const fork = { sourceRunId: runId, sourceCheckpointId: "agent_end" };
    for (const [pattern, query = "", body] of [
      ["/api/runs"],
      ["/api/runs", "", { message: "Hi" }],
      ["/api/runs/{id}"],
      ["/api/runs/{id}/trace"],
      ["/api/runs/{id}/checkpoints"],
      ["/api/runs/{id}/checkpoints/{checkpointId}"],
      ["/api/forks", "", fork],
      ["/api/diff", `?a=${runId}&b=${runId}`],
    ]) {
      const path = pattern.replace("{id}", runId).replace("{checkpointId}", "before_model_call") + query;
      const { schema } = paths[pattern][body ? "post" : "get"].responses[200].content["application/json"];
      const described = z.fromJSONSchema({ ...schema, $defs: components.schemas });
      expect(described.safeParse((await ask(site, path, { body })).body).error, path).toBeUndefined();
      expect(described.safeParse({}).success).toBe(false);
    }
  });

  test("another project imports the client with its types, and it finds the token by itself", async ({
    chat,
    site,
    folder,
  }) => {
    await chat.start();
    const project = join(folder, "project");
    mkdirSync(join(project, "node_modules"), { recursive: true });
    symlinkSync(resolve("."), join(project, "node_modules", "picoclaw-ts"));
    writeTo(
      join(project, "main.mts"),
      `import { type DebugRun, OcdtClient } from "picoclaw-ts/client";
       const client = new OcdtClient({ host: "127.0.0.1", port: ${site.debugPort} });
       const { run }: { run: DebugRun } = await client.createRun({ message: "Hi" });
       // @ts-expect-error
       const wrong: number = run.runId;
       console.log((await client.health()).status, (await client.waitForRun(run.runId)).run.answer);`,
    );
    const options = { cwd: project, env: { PATH: process.env.PATH, PICOCLAW_HOME: site.home } };
    const run = promisify(execFile);
    await run(
      resolve("node_modules/.bin/tsc"),
      ["--strict", "--module", "nodenext", "--target", "es2022", "main.mts"],
      options,
    );
    expect((await run(process.execPath, ["main.mjs"], options)).stdout).toBe("ok Hello.\n");
  });
});
