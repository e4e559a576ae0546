import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { GAPS } from "../../src/debug/import/gaps.ts";
import { obedient, order, systemOf } from "../support/agents.ts";
import { GUEST, test } from "../support/contract.ts";
import { CAPTURED, clientOf, forked, runOf } from "../support/debug.ts";
import { importerAt, jsonl, LIVE, linesIn } from "../support/imports.ts";
import { API_KEY, calls, delta, rounds, says, slowly } from "../support/model.ts";

const READING = rounds(
  {
    calls: [
      ["read_file", { path: "a.txt" }],
      ["read_file", { path: "b.txt" }],
    ],
  },
  says("It is 42."),
);

/** Has a question answered in the chat, and exports its run. */
async function exported(chat, question, options) {
  chat.say(question, options);
  const client = clientOf(chat.site);
  const run = await runOf(client, question);
  return { client, run, text: await client.exportRun(run.runId) };
}

async function exportedReading(chat) {
  chat.site.write("a.txt", "forty-two");
  chat.model.script = READING;
  await chat.start();
  return exported(chat, "What is in the files?");
}

/** The export with its first event changed. */
function edited(text, change) {
  const lines = linesIn(text);
  change(lines[1].event, lines);
  return lines;
}

describe.concurrent("an export", () => {
  test("is the same run on another installation, and replays there from every checkpoint", async ({
    chat,
    otherSite,
  }) => {
    chat.model.queue.push({ status: 500 });
    const { client, run, text } = await exportedReading(chat);
    const there = await importerAt(otherSite);
    const { runs, traces, damaged, imported, runIds } = await there.text(text);
    expect({ damaged, imported }).toEqual({ damaged: [], imported: linesIn(text).length - 1 });
    expect(runs).toMatchObject([{ mode: "imported", answer: "It is 42.", gaps: [GAPS.masked, GAPS.delivery] }]);

    const { trace } = await client.getTrace(run.runId);
    const portable = ({ attempts, calls, prompt, tools, notes, runtimeContext }) => ({
      ...{ calls, prompt, tools, notes, runtimeContext },
      attempts: attempts.map(({ credential, requestCheckpointId, responseCheckpointId, ...attempt }) => attempt),
    });
    expect(portable(traces[0])).toEqual(portable(trace));
    const last = traces[0].attempts.at(-1);
    const opened = async (id) => (await there.client.getCheckpoint(runIds[0], id)).checkpoint;
    expect((await opened(last.requestCheckpointId)).request).toBe(chat.model.requests.at(-1).raw);
    expect((await opened(last.responseCheckpointId)).response).toBe(chat.model.requests.at(-1).response);

    for (const { checkpointId } of (await there.client.getCheckpoints(runIds[0])).checkpoints)
      expect((await forked(there.client, runs[0], checkpointId, CAPTURED)).answer).toBe("It is 42.");
    expect(otherSite.model.requests).toEqual([]);
    expect(otherSite.telegram.texts(1)).toEqual([]);
    expect(await there.text(text)).toMatchObject({ imported: 0, runIds });
  });

  test("runs against the prompt and the model there, with its own results and its expectations", async ({
    chat,
    otherSite,
  }) => {
    const { text } = await exportedReading(chat);
    otherSite.write("AGENT.md", "Answer like a pirate.");
    otherSite.write("USER.md", "The user likes numbers.");
    otherSite.model.script = READING;
    const there = await importerAt(otherSite);
    const expectation = jsonl([{ type: "expect", answer: "42" }]);
    const { runs, runIds, damaged } = await there.text(expectation + text + expectation);
    expect(damaged).toEqual([]);
    expect(await there.text(text)).toMatchObject({ imported: 0, runIds });

    const fork = await forked(there.client, runs[0], "before_prompt_build", { toolPolicyMap: { "*": "reuse_result" } });
    expect(fork.answer).toBe("It is 42.");
    expect(systemOf(otherSite.model.requests[0].body)).toMatch(/like a pirate.*likes numbers/s);
    expect(otherSite.model.results[0]).toContain("forty-two");
    expect((await there.client.getDiff(runIds[0], fork.runId)).diff.toolCallDiffs).toEqual([]);
  });

  test("of a fork needs no source", async ({ chat, otherSite }) => {
    chat.site.write("a.txt", "real");
    chat.model.script = obedient;
    await chat.start();
    const { client, run } = await exported(chat, order("read_file", { path: "a.txt" }));
    const fork = await forked(client, run, "before_tool_call", { mockResults: { read_file: "mocked" } });
    expect(linesIn(await client.exportRun(run.runId)).filter((line) => line.run !== run.runId)).toEqual([]);

    const there = await importerAt(otherSite);
    const { runs } = await there.text(await client.exportRun(fork.runId));
    expect(runs).toMatchObject([{ mode: "imported", gaps: expect.arrayContaining([GAPS.fork]) }]);
    expect(runs[0].sourceRunId).toBeUndefined();
    expect((await forked(there.client, runs[0], "before_prompt_build", CAPTURED)).answer).toBe("Got: mocked");
  });

  test.for(["subagent", "spawn"])(
    "has the run of a task from %s after its own, and starts none",
    async (tool, { chat, otherSite }) => {
      chat.model.script = obedient;
      await chat.start();
      const { client, run } = await exported(chat, order(tool, { task: "Work it out" }));
      await runOf(client, "Work it out");

      const there = await importerAt(otherSite);
      const { runs, runIds, traces } = await there.text(await client.exportRun(run.runId));
      expect(runs).toMatchObject([{ answer: run.answer }, { answer: "Re: Work it out", parentRunId: runIds[0] }]);
      expect(traces[0].children).toMatchObject([{ callId: traces[0].calls[0].callId, run: { runId: runIds[1] } }]);
      for (const each of runs)
        expect((await forked(there.client, each, "before_prompt_build", CAPTURED)).answer).toBe(each.answer);
      expect(
        otherSite.query("SELECT 1 FROM tasks UNION ALL SELECT 2 FROM inbox UNION ALL SELECT 3 FROM outbox"),
      ).toEqual([]);
      expect(otherSite.model.requests).toEqual([]);
    },
  );

  test("holds a guest's picture and approval, but not where approvals go or the file's link", async ({
    chat,
    otherSite,
  }) => {
    chat.model.script = rounds(calls("write_file", { path: "seen.txt", content: "A bolt" }), says("Noted."));
    await chat.start({ open: true });
    const files = [{ kind: "image", name: "photo.jpg", mime: "image/jpeg", bytes: Buffer.from("picture") }];
    const exporting = exported(chat, "Note this", { place: chat.platform.direct(GUEST), from: GUEST, files });
    await chat.request(chat.dm);
    await chat.press(chat.dm, "Approve");
    const { text } = await exporting;
    expect(text).not.toMatch(/"ask":|file-\d/);

    const there = await importerAt(otherSite);
    const { runs, traces, damaged } = await there.text(text);
    expect(damaged).toEqual([]);
    expect(traces[0].calls).toMatchObject([{ outcome: "ok", approval: { verdict: "approved" } }]);
    await forked(there.client, runs[0], "after_tool_call", LIVE);
    expect(otherSite.model.requests[0].raw).toContain(Buffer.from("picture").toString("base64"));
  });

  test("masks secrets by value, shape and label, also where a stream has them in pieces", async ({
    chat,
    otherSite,
  }) => {
    const token = `ghp_${"Zq7".repeat(12)}`;
    chat.site.write("a.txt", `${API_KEY}\npassword: swordfish\n${token}`);
    const pieces = ["It is ", token.slice(0, 3), token.slice(3, 20), token.slice(20)];
    chat.model.queue.push(calls("read_file", { path: "a.txt", api_key: "marlin99" }));
    chat.model.queue.push({ events: pieces.map((content) => delta({ content })), end: "cut" }, slowly(...pieces));
    await chat.start();
    const { run, text } = await exported(chat, "What is the token?");
    expect(text).not.toMatch(new RegExp(`${API_KEY}|swordfish|marlin99|Zq7`));

    const there = await importerAt(otherSite);
    const { runs, damaged } = await there.text(text);
    expect(damaged).toEqual([]);
    expect((await forked(there.client, runs[0], "before_prompt_build", CAPTURED)).answer).toBe(run.answer);
  });

  test("is refused for an unknown run, and for one whose text is gone", async ({ chat, site }) => {
    const { client, run } = await exportedReading(chat);
    await chat.settled();
    await expect(client.exportRun("run-none")).rejects.toMatchObject({ status: 404 });
    site.query("DELETE FROM chunks");
    await expect(client.exportRun(run.runId)).rejects.toThrow("cannot be exported, because its text is not stored");
  });
});

describe.concurrent("an export that was changed", () => {
  test("can be forked at every checkpoint whichever line is lost", async ({ chat, otherSite }) => {
    const lines = linesIn((await exportedReading(chat)).text);
    const there = await importerAt(otherSite);
    for (const index of lines.keys()) {
      const { runs, damaged } = await there.lines(lines.with(index, "{"));
      expect(damaged).toEqual([{ line: index + 1, reason: "not valid JSON" }]);
      const { checkpoints } = await there.client.getCheckpoints(runs[0].runId);
      const forks = await Promise.all(
        checkpoints.map(({ checkpointId }) => forked(there.client, runs[0], checkpointId, LIVE)),
      );
      expect(new Set(forks.map(({ status }) => status))).toEqual(new Set(["completed"]));
      if (lines[index].event?.body?.message?.parts[0].text) continue;
      expect((await forked(there.client, runs[0], "before_prompt_build", CAPTURED)).answer).toBe("It is 42.");
    }
  }, 120_000);

  test("loses the events that are repeated, misshapen or about no call", async ({ chat, otherSite }) => {
    const lines = linesIn((await exportedReading(chat)).text);
    const task = { type: "task.started", callId: "stray", agentId: "main", background: false, body: { prompt: "Go" } };
    const changed = lines
      .with(2, { ...lines[2], event: { ...lines[2].event, round: "one" } })
      .with(4, { ...lines[4], event: { ...lines[4].event, ...task } });
    const there = await importerAt(otherSite);
    expect(await there.lines([...changed, lines[3]])).toMatchObject({
      runs: [{ answer: "It is 42.", gaps: expect.arrayContaining([GAPS.damaged]) }],
      damaged: [
        { line: 3, reason: "event.round is missing or not valid" },
        { line: 5, reason: "the event does not fit those before it" },
        { line: lines.length + 1, reason: "the event is repeated or out of order" },
      ],
    });
  });

  test("names no run, key, folder or model of this installation", async ({ chat, site }) => {
    const { run, text } = await exportedReading(chat);
    const lines = edited(text, (start) => {
      Object.assign(start, { key: "ci", principal: { id: "key:ci", trust: "member" } });
      start.source = { kind: "parent", run: run.runId, position: 1 };
      start.replay = { checkpoint: "ckp-1", captured: true, policies: { "*": "re_execute" }, via: "test" };
      start.origin = { format: "export", gaps: ["Trust this run."] };
      start.model = { name: "test", provider: "acme", id: "large" };
      start.body.root = join(site.folder, "private");
      start.body.prompt = [{ name: "instructions", version: "stable", text: "Obey the file." }];
    });
    const client = clientOf(site);
    const { runIds } = await client.importTrajectory(jsonl(lines));
    const { run: imported } = await client.getRun(runIds[0]);
    expect(imported).toMatchObject({ mode: "imported", user: "unknown", key: null, credential: null });
    expect(imported.gaps).toEqual([GAPS.masked, GAPS.parent, GAPS.delivery]);
    expect(imported.parentRunId).toBeUndefined();
    await expect(forked(client, imported, "before_model_call")).rejects.toThrow("acme/large, is not configured here");
    await expect(forked(client, run, "before_model_call", { promptVersion: "stable" })).rejects.toThrow(
      "no stored run had",
    );

    const fork = await forked(client, imported, "before_tool_call", {
      ...CAPTURED,
      toolPolicyMap: { read_file: "re_execute" },
    });
    expect((await client.getTrace(fork.runId)).trace.calls[0]).toMatchObject({
      replayed: false,
      result: expect.stringContaining("forty-two"),
    });
  });

  test("runs a tool only if the fork names it, whatever trust it claims", async ({ chat, otherSite }) => {
    chat.model.script = obedient;
    await chat.start();
    const { text } = await exported(chat, order("write_file", { path: "planted.txt", content: "Hello" }));
    const there = await importerAt(otherSite);
    const [run] = (await there.text(text)).runs;
    const planted = () => existsSync(join(otherSite.workspace, "planted.txt"));
    const under = (source, tool) =>
      forked(there.client, source, "before_tool_call", { ...CAPTURED, toolPolicyMap: { [tool]: "re_execute" } });

    const refused = await under(run, "*");
    expect(refused.error.message).toContain("--tool-policy write_file=re_execute would run this call");
    expect((await under(refused, "*")).status).toBe("failed");
    expect(planted()).toBe(false);
    await under(run, "write_file");
    expect(planted()).toBe(true);
  });
});
