import { describe, expect, test } from "vitest";
import { assistant, bad, codes, findings, MODEL, ok, read, skeleton, turn, user } from "./records.ts";

const kB = (count) => "word ".repeat(200 * count);
const usage = (inputTokens) => ({ inputTokens, cachedInputTokens: 0, outputTokens: 10 });
const chat = (turns, size) => Array.from({ length: turns }, () => [user("And then?"), assistant(kB(size))]);
const IMPORTED = { origin: { format: "openclaw-session", gaps: [] } };

describe("context_bloat", () => {
  const hello = (body, tokens, start) => turn("Hello", [], "Hello.", { body, usage: tokens && usage(tokens), start });
  const part = (name, source, size) => ({ prompt: [{ name, source, text: kB(size) }] });
  const tools = Array.from({ length: 100 }, (_, index) => ({ name: `t${index}`, description: kB(1) }));
  const names = tools.map(({ name }) => name);
  const picture = [
    [{ ...user(""), parts: [{ type: "image", mime: "image/png", data: kB(900) }] }, assistant("A cat.")],
  ];

  test.for([
    ["`instructions` (`AGENT.md`)", hello(part("instructions", "AGENT.md", 45), 11_000)],
    ["Prune the memory files", hello(part("memory", "memory/MEMORY.md", 45))],
    ["the history of 8 turns", hello({ history: chat(8, 12) }, 25_000)],
    ["the definitions of 100 tools", hello({ tools }, 26_000, { offered: names })],
    ["the result of `read_file`", turn("Is it up?", [read("a.md"), read("app.log", kB(64))], "Yes.")],
    [
      "the results of 30 calls",
      turn(
        "Is it up?",
        names.slice(0, 30).map((name) => read(name, kB(8))),
        "Yes.",
      ),
    ],
    ["The imported file lacks the rest", hello({}, 90_000, IMPORTED)],
  ])("names %s, with text and without", ([named, run]) => {
    for (const form of [run, skeleton(run)])
      expect(findings(form)).toMatchObject([{ code: "context_bloat", message: expect.stringContaining(named) }]);
  });

  test.for([
    ["a short question", hello(part("instructions", "AGENT.md", 6), 4000)],
    ["a long chat", hello({ history: chat(40, 1) }, 13_000)],
    ["a picture in the history", hello({ history: picture }, 28_000)],
    ["tools that are hidden", hello({ tools }, 3000, { offered: ["t0"], discovery: { hidden: names.slice(1) } })],
    ["a long question", turn(kB(20), [], "Yes.", { body: part("instructions", "AGENT.md", 45) })],
    ["a page to summarise", turn("Summarise it", [ok("web_fetch", {}, kB(50))], "Well.")],
    ["another program's usual prompt", hello(part("instructions", undefined, 40), 15_000, IMPORTED)],
    ["a summary", hello({ history: chat(8, 12) }, 25_000, { trigger: { kind: "summary" } })],
  ])("is quiet on %s", ([, run]) => {
    expect([...codes(run), ...codes(skeleton(run))]).toEqual([]);
  });

  test("history that an overflow cut off is not counted", () => {
    const run = hello({ history: chat(8, 12) }, 7000);
    run.events.splice(1, 0, { type: "context.compacted", keptTurns: 2 });
    expect(codes(run)).toEqual([]);
  });
});

describe("cost_outlier", () => {
  const costing = (costUsd, start) => turn("Go", [], "Yes.", { usage: usage(100), reply: { costUsd }, start });

  test.for([
    [0.7, [0.07, 0.07, 0.07], true],
    [0.69, [0.07, 0.07, 0.07], false],
    [1, [0.01, 0.01, 0.01, 0.01, 5], true],
    [1, [0.01, 0.01], false],
    [1, [0, 0, 0], false],
    [undefined, [0.01, 0.01, 0.01], false],
    [1, [0.01, 0.01, 0.01, 0.01, 0.8, 0.9, 1], false],
  ])("%s after %j: %s", ([cost, recentCosts, fires]) => {
    expect(codes(skeleton(costing(cost)), { recentCosts })).toEqual(fires ? ["cost_outlier"] : []);
  });

  test("other runs' costs are not for everyone, and are no measure of an imported run", () => {
    const recentCosts = [0.02, 0.02, 0.02];
    expect(findings(costing(1), { recentCosts })[0].message).toContain(
      "50 times the median of the agent's last 3 runs ($0.02)",
    );
    expect(findings(costing(1), { recentCosts, discreet: true })[0].message).not.toMatch(/50|0\.02/);
    expect(codes(costing(1, IMPORTED), { recentCosts })).toEqual([]);
  });
});

test("a call that max_tokens cut off counts unless it was made again", () => {
  const cut = bad("write_file", {}, "", { outcome: "invalid", finish: "length" });
  expect(findings(skeleton(turn("Go", [cut], "Well.")))).toContainEqual({
    code: "output_truncated",
    message: expect.stringContaining("in the middle of a call of `write_file`"),
    callIds: ["c00"],
  });
  expect(codes(turn("Go", [cut, ok("write_file", {})], "Well."))).toEqual([]);
});

test.for([
  ["another model", { ...MODEL, name: "small" }, {}, ["model_fallback"]],
  ["another key of the same model", { ...MODEL, route: 1 }, {}, []],
  ["a model that somebody switched to elsewhere", { ...MODEL, name: "small" }, IMPORTED, []],
])("model_fallback, on an answer from %s", ([, model, start, expected]) => {
  const run = turn("Go", [], "Yes.", { start });
  run.events[1].model = model;
  expect(codes(skeleton(run))).toEqual(expected);
});
