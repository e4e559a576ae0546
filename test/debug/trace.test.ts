import { describe, expect } from "vitest";
import { isTask, obedient, order, systemOf } from "../support/agents.ts";
import { GUEST, test } from "../support/contract.ts";
import { clientOf, runOf } from "../support/debug.ts";
import { containing, MEMBER } from "../support/harness.ts";
import { eventually } from "../support/http.ts";
import { API_KEY, calls, latch, rounds, says } from "../support/model.ts";
import { test as onProtocol, PROTOCOLS } from "../support/protocols.ts";

async function traceOf(chat, question, options) {
  const client = clientOf(chat.site);
  chat.say(question, options);
  const { runId } = await runOf(client, question);
  await chat.settled();
  return (await client.getTrace(runId)).trace;
}

/** The raw request and response of each attempt, oldest first. */
async function exchanges(client) {
  const opened = [];
  for (const { runId } of (await client.listRuns()).runs.reverse())
    for (const { checkpointId } of (await client.getCheckpoints(runId)).checkpoints)
      opened.push((await client.getCheckpoint(runId, checkpointId)).checkpoint);
  const of = (type, key) => opened.filter((each) => each.type === type).map((each) => each[key]);
  return { requests: of("before_model_call", "request"), responses: of("after_model_call", "response") };
}

describe.concurrent("raw exchanges", () => {
  onProtocol.for(Object.keys(PROTOCOLS))(
    "%s: they are the server's bytes, failed attempts too",
    async (name, { site, vendor }) => {
      const server = await vendor(name);
      const odd = 'Grüße 👩‍👩‍👧 \u2028 \u0000 "quoted" \\ {"role":"user"} \r\n';
      site.write("note", odd.replace("\u0000", ""));
      server.queue.push(
        { status: 503 },
        calls("read_file", { path: "note" }, { thought: "Hm" }),
        says(odd),
        says("Two."),
      );
      await site.configure({ model_list: [{ ...server.entry, model_name: "test" }] }).gateway();
      for (const question of [`One ${odd}.`, "Two"]) {
        site.telegram.say(MEMBER, question);
        await runOf(clientOf(site), question);
      }
      expect(server.requests).toHaveLength(4);
      expect(await exchanges(clientOf(site))).toEqual({
        requests: server.requests.map(({ raw }) => raw),
        responses: server.requests.map(({ response }) => response),
      });
    },
  );

  test("a key in them is masked, and nothing else is changed", async ({ chat, site }) => {
    const found = `ghp_${"a1B2".repeat(9)}`;
    chat.model.queue.push({ status: 400, body: { error: { message: `The key ${API_KEY} is bad` } } });
    await chat.start();
    const trace = await traceOf(chat, "Hi");
    chat.say(`Is this good?\n${found} {"token": "one", "max_tokens": 5}`);
    await chat.answered(chat.dm, "Hello.");
    const { requests, responses } = await exchanges(clientOf(site));
    expect(JSON.stringify([trace, requests, responses])).not.toMatch(new RegExp(`${API_KEY}|${found}`));
    expect(requests[1]).toBe(chat.model.requests[1].raw.replace(found, "[FILTERED]"));
  });
});

describe.concurrent("a trace", () => {
  test("has the run, its prompt by part, its attempts and calls, and its delivery", async ({ chat, site }) => {
    site.write("AGENT.md", "Be exact.");
    site.write("note", "The note.");
    const both = {
      calls: [
        ["read_file", { path: "note" }],
        ["exec", { command: "exit 3" }],
      ],
    };
    chat.model.script = ({ model, ...body }) =>
      model === "test" ? { status: 503 } : rounds(both, says("Done.", { cached: 60 }))(body);
    await chat.start({ models: ["backup"], defaults: { model_fallbacks: ["backup"] } });
    const trace = await traceOf(chat, "Go");

    expect(trace.run).toMatchObject({
      ...{
        runId: expect.stringMatching(/^run-/),
        status: "completed",
        mode: "live",
        agentId: "main",
        trigger: "message",
      },
      ...{
        provider: "openai",
        model: "backup",
        inputTokens: 200,
        cachedInputTokens: 60,
        outputTokens: 20,
        costUsd: null,
      },
      ...{ question: "Go", answer: "Done.", error: null, channel: "telegram", chat: "1", user: "telegram:1" },
      latencyMs: trace.run.endedAt - trace.run.startedAt,
    });
    expect(trace.routing).toMatchObject({ model: "test", fallbacks: ["backup"] });
    const instructions = trace.prompt.find(({ name }) => name === "instructions");
    expect(instructions).toMatchObject({
      source: "AGENT.md",
      text: containing("Be exact."),
      version: trace.run.promptVersion,
    });
    for (const { text, bytes } of trace.prompt) {
      expect(systemOf(chat.model.requests[0].body)).toContain(text);
      expect(bytes).toBe(Buffer.byteLength(text));
    }
    expect(trace.attempts).toMatchObject([
      { step: 0, model: "test", httpStatus: 503, error: containing("Planted fault"), inputTokens: null },
      { step: 0, model: "backup", outcome: "ok", inputTokens: 100 },
      { step: 1, model: "backup", outcome: "ok", requestBytes: Buffer.byteLength(chat.model.requests[2].raw) },
    ]);
    expect(trace.calls).toMatchObject([
      { name: "read_file", arguments: '{"path":"note"}', result: containing("The note."), outcome: "ok" },
      { name: "exec", outcome: expect.not.stringMatching(/^ok$/), durationMs: expect.any(Number) },
    ]);
    expect(trace).toMatchObject({ delivery: [{ kind: "answer", status: "sent", partsSent: 1 }], silence: null });

    const client = clientOf(site);
    const { checkpoints } = await client.getCheckpoints(trace.run.runId);
    expect(checkpoints.map(({ step, type }) => `${step} ${type}`)).toEqual([
      "0 before_prompt_build",
      ...["0 before_model_call", "0 after_model_call", "0 before_model_call", "0 after_model_call"],
      ...["0 before_tool_call", "0 after_tool_call", "0 before_tool_call", "0 after_tool_call"],
      ...["1 before_model_call", "1 after_model_call", "-1 agent_end"],
    ]);
    const { checkpoint } = await client.getCheckpoint(trace.run.runId, checkpoints[6].checkpointId.slice(0, 10));
    expect(checkpoint.messages.map(({ role }) => role)).toEqual(["system", "user", "assistant", "tool"]);
    expect(checkpoint.settings).toMatchObject({ model: "backup", maxTokens: chat.model.requests[1].body.max_tokens });
  });

  test("shows an approval while it is waited for, and then who gave it", async ({ chat, site }) => {
    chat.model.script = obedient;
    await chat.start({ open: true });
    const client = clientOf(site);
    chat.say("Hi");
    await chat.answered(chat.dm, "Re: Hi");
    chat.say(order("write_file", { path: "a", content: "b" }), { place: chat.platform.direct(GUEST), from: GUEST });
    await chat.request(chat.dm);
    const [{ runId }] = (await client.listRuns({ status: "waiting" })).runs;
    const waiting = (await client.getTrace(runId)).trace;
    expect(waiting.calls).toMatchObject([{ outcome: "open", approval: { waitedMs: null } }]);
    expect(waiting.tools.withheld).toContainEqual({ name: "exec", reason: expect.any(String) });
    await chat.press(chat.dm, "Approve");
    await client.waitForRun(runId);
    const { calls, delivery } = (await client.getTrace(runId)).trace;
    expect(calls[0].approval).toMatchObject({ verdict: "approved", by: "telegram:1", waitedMs: expect.any(Number) });
    expect(delivery).toContainEqual(expect.objectContaining({ kind: "prompt", chat: "1", status: "sent" }));
  });

  test("has its tasks as a tree, with what each handed back", async ({ chat }) => {
    chat.model.script = obedient;
    await chat.start();
    const inner = order("subagent", { task: "Deep" });
    const trace = await traceOf(chat, order("subagent", { task: inner }));
    const [child] = trace.children;
    expect(child).toMatchObject({ callId: trace.calls[0].callId, background: false });
    expect(child.run).toMatchObject({
      trigger: "task",
      question: inner,
      parentRunId: trace.run.runId,
      user: "telegram:1",
    });
    expect(child.children).toMatchObject([{ run: { question: "Deep", answer: "Re: Deep" }, children: [] }]);
    expect((await clientOf(chat.site).getTrace(child.run.runId)).trace.silence).toContain("answers the run");
  });

  test("is kept for a background task, its result, a job and the terminal", async ({ chat, site }) => {
    chat.model.script = (body) => (isTask(body) ? says("42") : obedient(body));
    await chat.start();
    chat.say(order("spawn", { task: "Work it out" }));
    await chat.answered(chat.dm, containing("42"));
    chat.say(order("cron", { action: "add", message: "Wake up", at_seconds: 1 }));
    await chat.answered(chat.dm, containing("Re: "));
    await site.run(["agent", "-m", "From the terminal"]);
    await eventually(async () => {
      const { runs } = await clientOf(site).listRuns({ status: "completed" });
      expect(runs.map(({ trigger, channel }) => `${trigger} ${channel}`).sort()).toEqual([
        ...["job telegram", "message cli", "message telegram", "message telegram", "result telegram", "task telegram"],
      ]);
    });
  });

  test("says why an answer did not arrive", async ({ chat }) => {
    await chat.start();
    chat.platform.plant("send", { status: 403 }, { times: Infinity });
    const { run, delivery } = await traceOf(chat, "Hi");
    expect(run.status).toBe("completed");
    expect(delivery).toMatchObject([{ kind: "answer", status: "failed", partsSent: 0, error: containing("403") }]);
  });

  test("notes a restart and a stop", async ({ chat }) => {
    chat.model.script = () => says("Never.", latch());
    await chat.start();
    chat.say("Hi");
    await eventually(() => expect(chat.model.requests).toHaveLength(1));
    await chat.gateway.kill();
    await chat.restart();
    await eventually(() => expect(chat.model.requests).toHaveLength(2));
    await chat.command("stop");
    const { runId, status } = await runOf(clientOf(chat.site), "Hi");
    const { notes, attempts } = (await clientOf(chat.site).getTrace(runId)).trace;
    expect([status, ...notes.map(({ type }) => type)]).toEqual(["cancelled", "run.resumed", "run.signalled"]);
    expect(attempts.map(({ outcome }) => outcome)).toEqual(["open", "open"]);
  });
});
