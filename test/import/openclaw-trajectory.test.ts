import { describe, expect } from "vitest";
import { GAPS } from "../../src/debug/import/gaps.ts";
import { CAPTURED, forked } from "../support/debug.ts";
import { jsonl, LIVE, test } from "../support/imports.ts";
import { exchange, inRun, reply, runtime, STOCK, STOCK_ANSWER, trajectory, user } from "../support/openclaw.ts";

const LOST = { truncated: true, reason: "trajectory-depth-limit" };
const schemaWith = (path) => ({ type: "object", properties: { path }, required: ["path"] });
const read = (path) => ({ name: "read", description: "Reads a file", parameters: schemaWith(path) });

function stock({ systemPrompt = "You keep the stores.", tools = [read({ type: "string" })], snapshot = STOCK } = {}) {
  const [question, calling, north, south, answer] = inRun("r1", STOCK);
  const event = (type, data) => runtime("r1", type, data);
  const ran = ({ toolCallId, content, isError }) =>
    event("tool.result", { toolCallId, name: "read", success: !isError, result: { content } });
  const usage = { input: 1100, output: 60, cacheRead: 1000, cacheWrite: 100, cost: { total: 0.0052 } };
  return [
    event("session.started", { agentId: "stores" }),
    event("context.compiled", { systemPrompt, prompt: question.content, messages: [], tools }),
    ...[question, calling],
    ...calling.content
      .slice(1)
      .map(({ id, name, arguments: args }) => event("tool.call", { toolCallId: id, name, args })),
    ...[ran(south), ran(north), north, south, answer],
    event("model.completed", { usage, stopReason: "stop", assistantTexts: [STOCK_ANSWER], messagesSnapshot: snapshot }),
    event("session.ended", { status: "success", stopReason: "stop" }),
  ];
}

const TOTALS = { answer: STOCK_ANSWER, inputTokens: 2200, cachedInputTokens: 1000, outputTokens: 60, costUsd: 0.0052 };

describe.concurrent("an OpenClaw trajectory", () => {
  test("counts each call and token once, and has the prompt, the tools and the durations", async ({
    importer,
    site,
  }) => {
    const { imported, runIds, runs, traces } = await importer.files("bundle", {
      "bundle/events.jsonl": jsonl(trajectory(stock())),
    });
    expect(imported).toBe(13);
    expect(runs).toMatchObject([{ ...TOTALS, agentId: "stores", gaps: [GAPS.requests] }]);
    expect(traces[0].calls).toMatchObject([
      { result: "bolts: 12", outcome: "ok", durationMs: 3000 },
      { outcome: "failed", durationMs: 1000 },
    ]);
    expect(await importer.files("bundle/events.jsonl")).toMatchObject({ imported: 0, runIds });

    expect((await forked(importer.client, runs[0], "before_prompt_build", CAPTURED)).answer).toBe(STOCK_ANSWER);
    await forked(importer.client, runs[0], "before_model_call", LIVE);
    const { messages, tools } = site.model.requests[0].body;
    expect(messages[0]).toEqual({ role: "system", content: "You keep the stores." });
    expect(tools).toEqual([{ type: "function", function: read({ type: "string" }) }]);
  });

  test("takes what its events have lost from the bundle's other files", async ({ importer, site }) => {
    const { runs } = await importer.files("bundle", {
      "bundle/events.jsonl": jsonl(trajectory(stock({ systemPrompt: LOST, tools: [read(LOST)] }))),
      "bundle/tools.json": JSON.stringify([read({ type: "string" }), { ...read({}), name: "never_offered" }], null, 2),
      "bundle/system-prompt.txt": "You keep the...<truncated>\n",
    });
    expect(runs[0].gaps).toEqual([GAPS.requests, GAPS.latestPrompt, GAPS.cutPrompt]);
    await forked(importer.client, runs[0], "before_model_call", LIVE);
    const { messages, tools } = site.model.requests[0].body;
    expect(messages[0].content).toBe("You keep the...<truncated>");
    expect(tools).toEqual([{ type: "function", function: read({ type: "string" }) }]);
  });

  test("sends no mark of loss to a provider as a schema", async ({ importer, site }) => {
    const { runs } = await importer.lines(
      trajectory(stock({ systemPrompt: LOST, tools: [read(LOST), "[Truncated]"] })),
    );
    expect(runs[0].gaps).toEqual([GAPS.requests, GAPS.prompt, GAPS.schemas, GAPS.offered]);
    await forked(importer.client, runs[0], "before_model_call", LIVE);
    expect(site.model.requests[0].body.tools).toEqual([{ type: "function", function: read({}) }]);
  });

  test("shows the attempt that failed before another model answered", async ({ importer }) => {
    const [question, answer] = inRun("r1", [user("Hello?"), reply("Here.", { model: "small" })]);
    const failed = { stopReason: "error", messagesSnapshot: [{ errorMessage: "503 Overloaded" }] };
    const { traces } = await importer.lines(
      trajectory([
        ...[runtime("r1", "session.started"), question, runtime("r1", "model.completed", failed)],
        ...[
          runtime("r1", "session.started", {}, "small"),
          answer,
          runtime("r1", "session.ended", { status: "success" }),
        ],
      ]),
    );
    expect(traces).toMatchObject([
      {
        run: { answer: "Here.", model: "small" },
        attempts: [
          { model: "large", outcome: "server", error: "503 Overloaded" },
          { model: "small", outcome: "ok" },
        ],
      },
    ]);
  });

  test("has early turns that its runtime events no longer reach", async ({ importer }) => {
    const { runs } = await importer.lines(trajectory([...inRun("r0", exchange("Earlier")), ...stock()]));
    expect(runs).toMatchObject([
      { answer: "Re: Earlier", gaps: expect.arrayContaining([GAPS.attempts, GAPS.prompt]) },
      TOTALS,
    ]);
  });

  test.for([
    ["its snapshot", STOCK, []],
    ["its calls, where the snapshot is lost", LOST, [GAPS.summedUsage]],
  ])("with no transcript is rebuilt from %s", async ([, snapshot, gaps], { importer }) => {
    const sidecar = trajectory(stock({ snapshot }).filter(({ source }) => source === "runtime"));
    const { runs, traces } = await importer.files("s1.trajectory.jsonl", { "s1.trajectory.jsonl": jsonl(sidecar) });
    expect(runs).toMatchObject([{ ...TOTALS, question: STOCK[0].content, gaps: [GAPS.requests, ...gaps] }]);
    expect(traces[0].calls).toMatchObject([
      { step: 0, result: "bolts: 12" },
      { step: 0, outcome: "failed" },
    ]);
  });
});
