import { describe, expect } from "vitest";
import { GAPS } from "../../src/debug/import/gaps.ts";
import { CAPTURED, forked } from "../support/debug.ts";
import { jsonl, LIVE, test } from "../support/imports.ts";

const call = (id, name, args) => ({ id, type: "function", function: { name, arguments: JSON.stringify(args) } });

const MESSAGES = [
  { role: "user", content: "Good morning" },
  { role: "assistant", content: "Good morning!" },
  { role: "user", content: "Is the disk full?" },
  { role: "assistant", content: "", model_name: "small", tool_calls: [call("c", "exec", { command: "df" })] },
  { role: "tool", content: "df: not found\n[Command exited with code 127]", tool_call_id: "c" },
  { role: "assistant", content: "", model_name: "small", tool_calls: [call("c", "exec", { command: "du" })] },
  { role: "tool", content: "4 GB", tool_call_id: "c" },
  { role: "assistant", content: "No.", model_name: "small" },
];

const timed = (messages) =>
  messages.map((message, index) => ({ ...message, created_at: `2026-03-01T13:00:${10 + index}.123456789+01:00` }));

const meta = (more) =>
  JSON.stringify({ scope: { agent_id: "ops", channel: "telegram", values: { chat: "direct:42" } }, ...more }, null, 2);

describe.concurrent("a PicoClaw session", () => {
  test("has its summary in place of the lines that it skips, and can be forked", async ({ importer, site }) => {
    const { imported, runs, traces } = await importer.files("s.jsonl", {
      "s.jsonl": jsonl(timed(MESSAGES)),
      "s.meta.json": meta({ skip: 2, summary: "They greeted each other." }),
    });
    expect(imported).toBe(6);
    expect(runs).toMatchObject([
      {
        ...{ question: "Is the disk full?", answer: "No.", model: "small", agentId: "ops", costUsd: null },
        ...{ channel: "telegram", chat: "42", startedAt: Date.UTC(2026, 2, 1, 12, 0, 12, 123), latencyMs: 5000 },
        gaps: expect.arrayContaining([GAPS.usage, GAPS.outcomes, GAPS.summary]),
      },
    ]);
    expect(traces[0].calls).toMatchObject([{ outcome: "failed" }, { outcome: "ok", result: "4 GB" }]);
    expect((await forked(importer.client, runs[0], "before_prompt_build", CAPTURED)).answer).toBe("No.");

    // The two calls had one id, which the model server would refuse.
    const { checkpoints } = await importer.client.getCheckpoints(runs[0].runId);
    await forked(
      importer.client,
      runs[0],
      checkpoints.findLast(({ type }) => type === "before_model_call").checkpointId,
      LIVE,
    );
    expect(site.model.requests[0].raw).toMatch(/They greeted each other.*Is the disk full.*not found.*4 GB/);
    expect(site.telegram.texts(42)).toEqual([]);
  });

  test("adds only its new turn after it has grown and been summarised", async ({ importer }) => {
    const first = await importer.files("s.jsonl", { "s.jsonl": jsonl(timed(MESSAGES)), "s.meta.json": meta() });
    const grown = await importer.files("s.jsonl", {
      "s.jsonl": jsonl(timed([...MESSAGES, ...MESSAGES.slice(0, 2)])),
      "s.meta.json": meta({ skip: 2, summary: "They greeted each other." }),
    });
    expect(grown).toMatchObject({ imported: 2, runIds: [first.runIds[1], expect.any(String)] });
    expect((await importer.client.listRuns()).runs).toHaveLength(3);
  });

  test("in the older form is one document with no times, whose equal turns stay apart", async ({ importer }) => {
    const messages = [...MESSAGES.slice(0, 2), ...MESSAGES];
    const { runs, runIds } = await importer.files("s.json", {
      "s.json": JSON.stringify({ key: "k", messages }, null, 2),
    });
    expect(runs.map(({ answer }) => answer)).toEqual(["Good morning!", "Good morning!", "No."]);
    expect(runs[0].gaps).toContain(GAPS.times);
    expect(await importer.files("s.json")).toMatchObject({ imported: 0, runIds });
  });

  test("keeps a message that cut a round of calls short in that turn", async ({ importer }) => {
    const { runs, traces } = await importer.lines([
      ...[MESSAGES[2], { role: "assistant", tool_calls: [call("a", "exec", {}), call("b", "exec", {})] }],
      { role: "tool", content: "Done", tool_call_id: "a" },
      { role: "tool", content: "Skipped due to queued user message.", tool_call_id: "b" },
      ...[
        { role: "user", content: "Never mind" },
        { role: "assistant", content: "All right." },
      ],
    ]);
    expect(traces).toMatchObject([
      { calls: [{ outcome: "ok" }, { outcome: "skipped" }], notes: [{ type: "run.steered" }] },
    ]);
    const fork = await forked(importer.client, runs[0], "before_prompt_build", CAPTURED);
    expect((await importer.client.getDiff(runs[0].runId, fork.runId)).diff.differences).toEqual([]);
  });
});
