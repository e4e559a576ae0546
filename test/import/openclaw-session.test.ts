import { describe, expect } from "vitest";
import { GAPS } from "../../src/debug/import/gaps.ts";
import { CAPTURED, forked } from "../support/debug.ts";
import { LIVE, test } from "../support/imports.ts";
import { calls, rounds, says } from "../support/model.ts";
import {
  exchange,
  inRun,
  reply,
  result,
  START,
  STOCK,
  STOCK_ANSWER,
  session,
  toolCall,
  user,
} from "../support/openclaw.ts";

const said = ({ runs }) => runs.map(({ question, answer }) => [question, answer]);

describe.concurrent("an OpenClaw session", () => {
  test.for([1, 2, 3, 4])("of version %i becomes a run for each turn", async (version, { importer }) => {
    const turns = [STOCK, exchange("Thanks")].flatMap((turn, index) =>
      version === 4 ? inRun(`r${index}`, turn) : turn,
    );
    const { imported, damaged, runs, traces } = await importer.lines(
      session([{ type: "model_change" }, ...turns], version),
    );

    expect({ imported, damaged }).toEqual({ imported: 8, damaged: [] });
    expect(runs).toMatchObject([
      {
        ...{ mode: "imported", status: "completed", provider: "acme", model: "large", answer: STOCK_ANSWER },
        ...{ inputTokens: 2200, cachedInputTokens: 1000, outputTokens: 60, costUsd: 0.0052, spentUsd: null },
        ...{ startedAt: START + 2000, latencyMs: 4000 },
        gaps: [GAPS.requests, GAPS.prompt, GAPS.schemas, GAPS.offered, GAPS.attempts, GAPS.durations],
      },
      { question: "Thanks", answer: "Re: Thanks" },
    ]);
    expect(traces[0].calls).toMatchObject([
      { name: "read", arguments: '{"path":"north.txt"}', outcome: "ok", result: "bolts: 12" },
      { name: "read", arguments: '{"path":"south.txt"}', outcome: "failed", result: "No such file: south.txt" },
    ]);
    expect((await importer.context(runs[1])).slice(-2)).toEqual([`assistant: ${STOCK_ANSWER}`, "user: Thanks"]);
    const { checkpoint } = await importer.client.getCheckpoint(runs[0].runId, "before_model_call");
    expect(checkpoint.reconstructed).toBe(true);
  });

  test("replays from every checkpoint with no provider, and differs in nothing", async ({ importer, site }) => {
    const { client } = importer;
    const [run] = (await importer.lines(session(STOCK))).runs;
    const { checkpoints } = await client.getCheckpoints(run.runId);
    expect(new Set(checkpoints.map(({ type }) => type)).size).toBe(6);
    for (const { checkpointId } of checkpoints) {
      const fork = await forked(client, run, checkpointId, CAPTURED);
      expect(fork.answer).toBe(STOCK_ANSWER);
      expect((await client.getDiff(run.runId, fork.runId)).diff.differences).toEqual([]);
    }
    expect(site.model.requests).toEqual([]);
    expect(importer.gateway.stdout).toContain("No such file: south.txt");
    expect(importer.gateway.stdout).not.toContain("no member's chat to report to");
  });

  test("goes on with a model of ours, which must be named, and gets the recorded results", async ({
    importer,
    site,
  }) => {
    const { client } = importer;
    const [run] = (await importer.lines(session(STOCK))).runs;
    await expect(forked(client, run, "before_model_call")).rejects.toThrow("acme/large, is not configured here");

    site.model.script = rounds(calls("read", { path: "north.txt" }), says("Twelve."));
    const fork = await forked(client, run, "before_prompt_build", LIVE);
    expect(fork.answer).toBe("Twelve.");
    expect(site.model.results).toEqual(["bolts: 12"]);
    const { diff } = await client.getDiff(run.runId, fork.runId);
    expect(diff.toolCallDiffs).toMatchObject([{ index: 1, reason: "only in a" }]);
  });

  test("adds nothing the second time, and only what is new once it has grown", async ({ importer }) => {
    const twice = [...exchange("Again"), ...exchange("Again")];
    const first = await importer.lines(session(twice));
    expect(first.runIds).toHaveLength(2);
    expect(await importer.lines(session(twice))).toMatchObject({ imported: 0, runIds: first.runIds });
    const grown = await importer.lines(session([...twice, ...exchange("More")]));
    expect(grown).toMatchObject({ imported: 2, runIds: [...first.runIds, expect.any(String)] });
    expect((await importer.client.listRuns()).runs).toHaveLength(3);
  });

  test("that stops in a turn has a failed run for it, and the whole turn comes with the next import", async ({
    importer,
  }) => {
    const { runs, traces } = await importer.lines(session(STOCK.slice(0, 3)));
    expect(runs).toMatchObject([{ status: "failed", gaps: expect.arrayContaining([GAPS.result, GAPS.unfinished]) }]);
    expect(traces[0].calls.map(({ outcome }) => outcome)).toEqual(["ok", "interrupted"]);
    expect((await forked(importer.client, runs[0], "agent_end", LIVE)).answer).toBe("Hello.");
    expect((await importer.lines(session(STOCK))).runs).toMatchObject([{ answer: STOCK_ANSWER }]);
  });

  test("is read along its active branch", async ({ importer }) => {
    const rewound = [...exchange("One"), ...exchange("Left behind"), { type: "leaf", targetId: "e2" }];
    expect(said(await importer.lines(session(rewound)))).toEqual([["One", "Re: One"]]);
    const branched = await importer.lines(
      session([...rewound, { type: "branch_summary", parentId: "e2", summary: "A dead end." }, ...exchange("Two")]),
    );
    expect(await importer.context(branched.runs[1])).toEqual([
      ...["user: One", "assistant: Re: One"],
      ...[expect.stringContaining("A dead end."), "user: Two"],
    ]);
  });

  test.for([
    [4, { firstKeptEntryId: "e3" }],
    [1, { firstKeptEntryIndex: 3 }],
  ])("of version %i has a compaction's summary in place of what it covers", async ([version, kept], { importer }) => {
    const compaction = { type: "compaction", summary: "They counted to one.", ...kept };
    const items = [
      ...exchange("One"),
      ...exchange("Two"),
      compaction,
      ...exchange("Three"),
      { type: "reset" },
      ...exchange("Four"),
    ];
    const { runs } = await importer.lines(session(items, version));
    expect(await importer.context(runs[2])).toEqual([
      expect.stringMatching(/^system: .*They counted to one\.$/s),
      ...["user: Two", "assistant: Re: Two", "user: Three"],
    ]);
    expect(await importer.context(runs[3])).toEqual(["user: Four"]);
  });

  test("keeps what a hook told the model, and passes over bookkeeping", async ({ importer }) => {
    const mirror = reply("Sent elsewhere", { provider: "openclaw", model: "delivery-mirror" });
    const items = [
      user("One"),
      { role: "hookMessage", content: "Be brief." },
      reply("Yes"),
      mirror,
      { type: "label" },
      { type: "new" },
    ];
    const { runs, damaged } = await importer.lines(session(items, 2));
    expect({ runs, damaged }).toMatchObject({ runs: [{ answer: "Yes", outputTokens: 10 }], damaged: [] });
    expect(await importer.context(runs[0])).toEqual(["user: One", "user: Be brief."]);
  });

  test("tells a refusal, a stop, a command's exit code and a missing price", async ({ importer }) => {
    const { runs, traces } = await importer.lines(
      session([
        ...[user("A"), reply([], { stopReason: "error", errorMessage: "429 Slow down", usage: {} })],
        ...[user("B"), reply("Hal", { stopReason: "aborted" })],
        ...[user("C"), reply([toolCall("c", "exec", { command: "make" })])],
        result("c", "exec", "No rule", { details: { exitCode: 2, durationMs: 31 } }),
        reply("It failed.", { usage: { input: 5, output: 5, cost: { total: 0 } } }),
      ]),
    );
    expect(runs).toMatchObject([
      { status: "failed", error: { message: "429 Slow down" } },
      { status: "cancelled" },
      { status: "completed", costUsd: null, gaps: expect.arrayContaining([GAPS.price]) },
    ]);
    expect(traces[0].attempts).toMatchObject([{ outcome: "rate_limit", httpStatus: 429 }]);
    expect(traces[2].calls).toMatchObject([{ outcome: "failed", durationMs: 31 }]);
  });

  test("keeps a picture, and a message that came during the turn", async ({ importer, site }) => {
    const picture = { type: "image", mimeType: "image/png", data: "cGljdHVyZQ==" };
    const turn = [
      ...[user([{ type: "text", text: "What is this?" }, picture]), reply([toolCall("c", "look", {})])],
      ...[result("c", "look", "A bolt"), user("In French", { idempotencyKey: "r2:user" }), reply("Un boulon")],
    ];
    const imported = await importer.lines(session(inRun("r1", turn)));
    expect(said(imported)).toEqual([["What is this?", "Un boulon"]]);
    await forked(importer.client, imported.runs[0], "after_tool_call", LIVE);
    expect(site.model.requests[0].raw).toMatch(/data:image\/png;base64,cGljdHVyZQ==.*A bolt.*In French/);
  });

  test("that is long keeps its latest turns as history, and says so", async ({ importer }) => {
    const { runs } = await importer.lines(
      session(Array.from({ length: 52 }, (_, turn) => exchange(`Turn ${turn}`)).flat()),
    );
    expect(runs.map(({ gaps }) => gaps.includes(GAPS.history)).slice(-2)).toEqual([false, true]);
    expect((await importer.context(runs[51]))[0]).toBe("user: Turn 1");
  });
});
