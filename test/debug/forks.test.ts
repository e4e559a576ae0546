import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { obedient, order, questionsOf, systemOf } from "../support/agents.ts";
import { GUEST, test } from "../support/contract.ts";
import { CAPTURED, clientOf, forked, runOf } from "../support/debug.ts";
import { containing } from "../support/harness.ts";
import { eventually } from "../support/http.ts";
import { calls, latch, rounds, says } from "../support/model.ts";

/** Each time that it runs, it leaves a line and says how many there are. */
const COUNT = calls("exec", { command: "echo x >> effects; wc -l < effects" });
const effects = (site) => (existsSync(join(site.workspace, "effects")) ? site.read("effects").length / 2 : 0);
const reporting = ({ messages }) =>
  says(`Saw ${messages.filter(({ role }) => role === "tool").map(({ content }) => content.trim())}`);
const counting = (body) => rounds(COUNT, COUNT, reporting(body))(body);

async function turn(chat, script, config, question = "Go") {
  chat.model.script = script;
  await chat.start(config);
  const client = clientOf(chat.site);
  chat.say(question);
  const source = await runOf(client, question);
  await chat.settled();
  return { client, source, fork: (from, options) => forked(client, source, from, options) };
}

const diffOf = async (client, a, b) => (await client.getDiff(a.runId, b.runId)).diff;
const failure = (words) => ({ status: "failed", error: { message: containing(words) } });

describe.concurrent("a captured fork", () => {
  test("reaches the same answer from every checkpoint, with no provider call, side effect or trace in the chat", async ({
    chat,
    site,
  }) => {
    chat.model.queue.push({ status: 503 });
    const { client, source, fork } = await turn(chat, counting);
    const [asked, shown] = [chat.model.requests.length, chat.platform.read(chat.dm)];
    const { checkpoints } = await client.getCheckpoints(source.runId);
    expect(new Set(checkpoints.map(({ type }) => type)).size).toBe(6);
    site.write("AGENT.md", "Written since.");
    for (const { checkpointId } of checkpoints) {
      const run = await fork(checkpointId, CAPTURED);
      expect(run).toMatchObject({
        ...{
          runId: expect.stringMatching(/^fork-/),
          mode: "fork",
          status: "completed",
          answer: "Saw 1,2",
          spentUsd: null,
        },
        ...{ sourceRunId: source.runId, sourceCheckpointId: checkpointId, inputTokens: source.inputTokens },
      });
      expect(await diffOf(client, source, run)).toMatchObject({
        toolCallDiffs: [],
        firstDivergence: null,
        prompt: { changed: false },
      });
    }
    expect([chat.model.requests.length, effects(site), chat.platform.read(chat.dm)]).toEqual([asked, 2, shown]);

    chat.model.queue.push(says("Next."));
    chat.say("And?");
    await chat.answered(chat.dm, "Next.");
    expect(questionsOf(chat.model.requests.at(-1).body)).toEqual(["Go", "And?"]);
    expect((await client.getTrace(source.runId)).trace.forkRunIds).toHaveLength(checkpoints.length);
  });

  test("says which of its requests nobody was sent", async ({ chat }) => {
    const { client, fork } = await turn(chat, counting);
    const { runId } = await fork("before_prompt_build", { ...CAPTURED, mockResults: { exec: "other" } });
    const { attempts } = (await client.getTrace(runId)).trace;
    const [first, second] = await Promise.all(
      attempts.map((each) => client.getCheckpoint(runId, each.requestCheckpointId)),
    );
    expect(attempts.map(({ replayed }) => replayed)).toEqual([true, true, true]);
    expect([first.checkpoint.request, first.checkpoint.reconstructed]).toEqual([chat.model.requests[0].raw, undefined]);
    expect(second.checkpoint).toMatchObject({ request: containing("other"), reconstructed: true });
  });

  test("of a run that failed fails alike, and a live one tries again", async ({ chat }) => {
    chat.model.queue.push(COUNT, { status: 400 });
    const { client, source, fork } = await turn(chat, reporting);
    expect(await fork("before_prompt_build", CAPTURED)).toMatchObject({ status: "failed", error: source.error });
    const mended = await fork("agent_end");
    expect([mended.answer, effects(chat.site)]).toEqual(["Saw 1", 1]);
    expect((await diffOf(client, source, mended)).status).toEqual({ changed: true, a: "failed", b: "completed" });
  });

  test("of a run that was stopped in a call is stopped alike", async ({ chat, site }) => {
    chat.model.queue.push(calls("exec", { command: site.blockingCommand }));
    await chat.start();
    chat.say("Wait");
    await eventually(() => site.read("started"));
    chat.say("/stop");
    const client = clientOf(site);
    const source = await runOf(client, "Wait");
    for (const from of ["before_prompt_build", "agent_end"])
      expect((await forked(client, source, from, CAPTURED)).status).toBe("cancelled");
  });

  test("has the message that steered its source", async ({ chat, site }) => {
    chat.model.queue.push({ calls: [["exec", { command: site.blockingCommand }], ...COUNT.calls] });
    chat.model.script = obedient;
    await chat.start();
    chat.say("Go");
    await eventually(() => expect(chat.events("tool.started")).toHaveLength(1));
    chat.say("No, this");
    await eventually(() => expect(site.query("SELECT 1 FROM inbox")).toHaveLength(2));
    site.release();
    const client = clientOf(site);
    const source = await runOf(client, "Go");
    for (const options of [CAPTURED, {}]) {
      chat.model.queue =
        options === CAPTURED ? [] : [{ calls: [["exec", { command: site.blockingCommand }], ...COUNT.calls] }];
      const run = await forked(client, source, "before_model_call", options);
      expect([run.answer, (await diffOf(client, source, run)).toolCallDiffs]).toEqual(["Re: No, this", []]);
    }
    expect(effects(site)).toBe(0);
  });

  test.for([
    ["message", { content: "Look" }],
    ["subagent", { task: "Work it out" }],
    ["spawn", { task: "Work it out" }],
    ["cron", { action: "add", message: "Wake up", every_seconds: 3600 }],
  ])("of a call of %s sends and starts nothing, even under re_execute", async ([tool, args], { chat, site }) => {
    const { source, fork } = await turn(chat, obedient, {}, order(tool, args));
    const state = () => [
      chat.model.requests.length,
      ...["outbox", "tasks", "jobs", "inbox"].map((table) => site.query(`SELECT 1 FROM ${table}`).length),
    ];
    const before = state();
    expect(await fork("before_prompt_build", CAPTURED)).toMatchObject({ status: "completed", answer: source.answer });
    const again = await fork("before_tool_call", { ...CAPTURED, toolPolicyMap: { [tool]: "re_execute" } });
    expect(again).toMatchObject(tool === "message" ? { status: "completed" } : failure("a fork never does"));
    expect(state()).toEqual(before);
  });
});

describe.concurrent("tool policies", () => {
  test("reuse_result goes by name, canonical arguments and occurrence, and says what would go on", async ({
    chat,
    site,
  }) => {
    const write = (args) => calls("write_file", args);
    const script = (body) => rounds(write('{"path":"a","content":"b"}'), COUNT, COUNT, reporting(body))(body);
    const { client, source, fork } = await turn(chat, script);
    chat.model.queue.push(COUNT, write('{ "content": "b", "path": "\\u0061" }'), COUNT);
    const reordered = await fork("before_model_call");
    expect(reordered.answer).toMatch(/^Saw 1,.+,2$/);
    expect((await diffOf(client, source, reordered)).firstDivergence).toEqual({
      step: 0,
      reason: "A calls write_file, B calls exec",
    });

    chat.model.queue.push(COUNT, COUNT, COUNT);
    expect(await fork("before_model_call")).toMatchObject(failure("--tool-policy exec=re_execute would run it"));
    expect(effects(site)).toBe(2);
  });

  test("re_execute runs only the calls after the checkpoint, and a named tool beats the general policy", async ({
    chat,
    site,
  }) => {
    const { client, source, fork } = await turn(chat, counting);
    const run = await fork("after_tool_call", { toolPolicyMap: { "*": "forbid_replay", exec: "re_execute" } });
    expect([run.answer, effects(site)]).toEqual(["Saw 1,3", 3]);
    expect((await client.getTrace(run.runId)).trace.calls.map(({ replayed }) => replayed)).toEqual([true, false]);
    expect(await diffOf(client, source, run)).toMatchObject({
      toolCallDiffs: [{ index: 1, name: "exec", reason: "result differs" }],
      answer: { changed: true, a: "Saw 1,2", b: "Saw 1,3" },
      firstDivergence: { step: 1, reason: "exec: result differs" },
      differences: ["answer", "toolCallDiffs"],
    });
    const kept = await fork("before_tool_call", { toolPolicyMap: { "*": "re_execute", exec: "reuse_result" } });
    expect([kept.answer, effects(site)]).toEqual(["Saw 1,2", 3]);
  });

  test("mock_result gives its text, and forbid_replay fails the fork at the call", async ({ chat, site }) => {
    const { client, fork } = await turn(chat, counting);
    expect((await fork("before_tool_call", { mockResults: { exec: "9" } })).answer).toBe("Saw 9,9");
    expect(await fork("before_tool_call", { toolPolicyMap: { "*": "mock_result" } })).toMatchObject(
      failure("--mock exec=TEXT"),
    );
    const asked = chat.model.requests.length;
    const forbidden = await fork("before_tool_call", { toolPolicyMap: { exec: "forbid_replay" } });
    expect(forbidden).toMatchObject(failure("exec, which has the policy forbid_replay"));
    expect([chat.model.requests.length, effects(site)]).toEqual([asked, 2]);
    // The refusal is no result, so a fork of that fork finds the first run's.
    expect((await forked(client, forbidden, "before_tool_call", CAPTURED)).error).not.toBeNull();
    expect((await forked(client, forbidden, "before_tool_call")).answer).toBe("Saw 1,2");
  });

  test("a guest's call runs again only if its tool is named, and then in the guest's folder", async ({
    chat,
    site,
  }) => {
    chat.model.script = obedient;
    await chat.start({ open: true });
    const client = clientOf(site);
    chat.say("Hi");
    await chat.answered(chat.dm, "Re: Hi");
    const question = order("write_file", { path: "a", content: "b" });
    chat.say(question, { place: chat.platform.direct(GUEST), from: GUEST });
    await chat.request(chat.dm);
    await chat.press(chat.dm, "Deny");
    const source = await runOf(client, question);
    const { checkpoints } = await client.getCheckpoints(source.runId);
    for (const { checkpointId } of checkpoints)
      expect((await forked(client, source, checkpointId)).answer).toBe(source.answer);
    const under = (toolPolicyMap) => forked(client, source, "before_tool_call", { toolPolicyMap });
    expect(await under({ "*": "re_execute" })).toMatchObject(failure("needs approval"));
    const { runId } = await under({ write_file: "re_execute" });
    expect((await client.getTrace(runId)).trace.calls).toMatchObject([{ outcome: "ok" }]);
    expect(existsSync(join(site.workspace, "a"))).toBe(false);
  });
});

describe.concurrent("overrides", () => {
  test("with none, the source's model gets the very same request", async ({ chat, site }) => {
    site.write("AGENT.md", "Before.");
    const { client, source, fork } = await turn(chat, counting);
    site.write("AGENT.md", "After.");
    const sent = chat.model.requests.map(({ raw }) => raw);
    const { checkpoints } = await client.getCheckpoints(source.runId);
    await fork(checkpoints.findLast(({ type }) => type === "before_model_call").checkpointId);
    expect(chat.model.requests.slice(3).map(({ raw }) => raw)).toEqual(sent.slice(2));

    const rebuilt = await fork("before_prompt_build");
    expect((await diffOf(client, source, rebuilt)).prompt).toEqual({
      ...{ changed: true, a: containing("Before."), b: containing("After."), parts: ["instructions"] },
    });
    expect(systemOf(chat.model.requests.at(-1).body)).toContain("After.");
  });

  test("a model is taken by its name, its id, or as a further id of a provider, and has no fallback", async ({
    chat,
  }) => {
    const { fork } = await turn(chat, ({ model }) => (model === "broken" ? { status: 400 } : says(model)), {
      models: ["backup"],
      defaults: { model_fallbacks: ["backup"] },
    });
    const under = (modelOverride) => fork("before_model_call", { modelOverride });
    for (const [modelOverride, model] of [
      [{ model: "backup" }, "backup"],
      [{ model: "openai/backup" }, "backup"],
      [{ model: "gpt-new" }, "gpt-new"],
      [{ model: "gpt-new", provider: "openai" }, "gpt-new"],
    ])
      expect(await under(modelOverride)).toMatchObject({ answer: model, model, provider: "openai" });
    expect(await under({ model: "broken" })).toMatchObject(failure("Planted fault"));
    await expect(under({ model: "claude-x", provider: "anthropic" })).rejects.toThrow("ANTHROPIC_API_KEY");
  });

  test("a prompt version is a file, or what an earlier run had, and stands in for the instructions alone", async ({
    chat,
    site,
  }) => {
    site.write("AGENT.md", "First.");
    site.write("SOUL.md", "Kind.");
    site.write("prompts/terse.md", "\uFEFFTerse.\r\n");
    const script = (body) =>
      says(
        systemOf(body)
          .match(/First|Second|Terse|Kind/g)
          .join(),
      );
    const { client, source } = await turn(chat, script);
    site.write("AGENT.md", "Second.");
    chat.say("Again");
    const later = await runOf(client, "Again");
    const under = (run, promptVersion, from = "before_model_call") => forked(client, run, from, { promptVersion });
    const terse = await under(later, "terse");
    const earlier = await under(later, source.promptVersion);
    expect([later, terse, earlier].map(({ answer }) => answer)).toEqual(["Second,Kind", "Terse,Kind", "First,Kind"]);
    expect(earlier.promptVersion).toBe(source.promptVersion);
    expect((await under(terse, undefined, "before_prompt_build")).answer).toBe("Terse,Kind");
  });

  test("a context patch is merged into what the prompt shows, and a fork of that fork keeps it", async ({ chat }) => {
    const { client, source, fork } = await turn(chat, () => says("Hi."));
    const contextOf = async ({ runId }) => (await client.getTrace(runId)).trace.runtimeContext;
    const { channel, ...rest } = await contextOf(source);
    expect(channel).toBe("telegram");
    const first = await fork("before_model_call", {
      runtimeContextPatch: { channel: null, plan: { tier: "gold", seats: 2 } },
    });
    const second = await forked(client, first, "before_model_call", { runtimeContextPatch: { plan: { seats: 3 } } });
    expect(await contextOf(second)).toEqual({ ...rest, plan: { tier: "gold", seats: 3 } });
    expect(second.sourceRunId).toBe(first.runId);
    expect(chat.model.lastMessages.at(-1).content).toMatch(/gold.*3/s);
    expect(chat.model.lastMessages.at(-1).content).not.toContain("telegram");
    expect((await diffOf(client, source, first)).differences).toEqual(["runtimeContext"]);
  });
});

describe.concurrent("a fork is a run like any other", () => {
  test("it is answered at once, holds up no chat, and goes on after a crash without running a tool twice", async ({
    chat,
    site,
  }) => {
    const { client, source } = await turn(chat, counting);
    chat.model.queue.push(says("Never.", latch()));
    const { forkRun } = await client.fork({
      ...{ sourceRunId: source.runId, sourceCheckpointId: "before_tool_call", toolPolicyMap: { exec: "re_execute" } },
    });
    expect(forkRun).toMatchObject({ status: "running", endedAt: null });
    await eventually(() => expect(chat.model.queue).toEqual([]));
    chat.model.queue.push(says("Here."));
    chat.say("Still there?");
    await chat.answered(chat.dm, "Here.");
    await chat.gateway.kill();
    await chat.restart();
    expect([(await client.waitForRun(forkRun.runId)).run.answer, effects(site)]).toEqual(["Saw 3,4", 4]);
  });

  test("it waits out a provider's fault, and a chain of captured forks of it ends alike", async ({ chat }) => {
    const { client, fork } = await turn(chat, counting);
    chat.model.queue.push({ status: 503 }, says("Otherwise."));
    let run = await fork("after_tool_call");
    const asked = chat.model.requests.length;
    for (const from of ["before_prompt_build", "after_model_call", "agent_end"]) {
      run = await forked(client, run, from, CAPTURED);
      expect(run.answer).toBe("Otherwise.");
    }
    expect(chat.model.requests).toHaveLength(asked);
  });
});
