import { symlinkSync, truncateSync } from "node:fs";
import { join } from "node:path";
import * as zlib from "node:zlib";
import { describe, expect } from "vitest";
import { readImportSource } from "../../src/cli/ocdb/import-source.ts";
import { MAX_IMPORT_BYTES } from "../../src/client/limits.ts";
import { GAPS } from "../../src/debug/import/gaps.ts";
import { MAX_BRACKETS, MAX_LINES, MAX_STEPS } from "../../src/debug/import/limits.ts";
import { CAPTURED, clientOf, forked } from "../support/debug.ts";
import { writeTo } from "../support/harness.ts";
import { jsonl, LIVE, test } from "../support/imports.ts";
import { API_KEY } from "../support/model.ts";
import { exchange, reply, result, STOCK, STOCK_ANSWER, session, toolCall, user } from "../support/openclaw.ts";

const TWO_TURNS = session([...STOCK, ...exchange("Thanks")]);

describe.concurrent("an imported file", () => {
  test("reads the same however it was saved", async ({ importer }) => {
    const clean = jsonl(TWO_TURNS);
    const { runIds } = await importer.text(clean);
    for (const saved of [
      `\ufeff${clean}`,
      clean.replaceAll("\n", "\r\n"),
      clean.trimEnd(),
      `\n${clean.replaceAll("\n", " \n\n")}`,
      clean + clean,
    ]) {
      expect(await importer.text(saved)).toMatchObject({ imported: 0, runIds, damaged: [] });
      expect(await importer.files("s.jsonl", { "s.jsonl": saved })).toMatchObject({ imported: 0, runIds, damaged: [] });
    }
  });

  test("loses only its damaged lines, which are named by number", async ({ importer }) => {
    const lines = TWO_TURNS.with(0, '{"type":"sess').with(4, {
      ...TWO_TURNS[4],
      message: { role: "toolResult", content: 7 },
    });
    const { damaged, runs, traces } = await importer.text(`\n${jsonl([...lines, "[1]"])}{"type":"mess`);
    expect(damaged).toEqual([
      { line: 2, reason: "not valid JSON" },
      { line: 6, reason: "message.content is missing or not valid" },
      { line: 10, reason: "not a JSON object" },
      { line: 11, reason: "not valid JSON" },
    ]);
    expect(runs).toMatchObject([
      { answer: STOCK_ANSWER, gaps: expect.arrayContaining([GAPS.damaged]) },
      { answer: "Re: Thanks" },
    ]);
    expect(traces[0].calls.map(({ outcome }) => outcome)).toEqual(["ok", "interrupted"]);
  });

  test("reports a message of an unknown role, and takes no part of a usage for the whole", async ({ importer }) => {
    const unknown = { role: "User", content: "Hello" };
    const usage = { input: "900", output: 10, cost: { total: 0.01 } };
    expect(await importer.lines(session([unknown, reply("Hi", { usage })]))).toMatchObject({
      damaged: [{ line: 2, reason: "message.role is missing or not valid" }],
      runs: [{ answer: "Hi", outputTokens: 0, gaps: expect.arrayContaining([GAPS.question, GAPS.usage]) }],
    });
    expect((await importer.lines([unknown, { role: "assistant", content: "Hi" }])).damaged).toEqual([
      { line: 1, reason: "role is missing or not valid" },
    ]);
  });

  test("can go on with a provider whichever line is lost", async ({ importer }) => {
    for (const index of TWO_TURNS.keys()) {
      const { damaged, runs } = await importer.lines(TWO_TURNS.with(index, "{"));
      expect(damaged).toEqual([{ line: index + 1, reason: "not valid JSON" }]);
      for (const run of runs) expect((await forked(importer.client, run, "agent_end", LIVE)).status).toBe("completed");
    }
  });

  test("leaves no configured secret in the store, however it is spelt", async ({ importer, site }) => {
    const lines = session([
      ...[user(`Use ${API_KEY}`), reply([toolCall("c", "note", { [API_KEY]: 1 })])],
      ...[result("c", "note", "ESCAPED"), reply("Done")],
    ]);
    const { runs, traces } = await importer.text(jsonl(lines).replace("ESCAPED", API_KEY.replaceAll("-", "\\u002d")));
    expect(runs[0].question).toBe("Use [FILTERED]");
    expect(traces[0].calls).toHaveLength(1);
    const stored = site
      .query("SELECT data FROM chunks")
      .map(({ data }) => Buffer.from(data))
      .join("");
    expect(stored).toContain("[FILTERED]");
    expect(stored).not.toContain(API_KEY.slice(0, 5));
  });

  test("may hold half a character, absurd numbers, a circle and deep nesting", async ({ importer }) => {
    const deep = `${"[".repeat(50_000)}${"]".repeat(50_000)}`;
    const [header, ...entries] = session([
      ...[user("Cut \ud83d"), reply([toolCall("c", "constructor", { deep: "DEEP" })], { timestamp: 1e300 })],
      ...[result("c", "constructor", deep), reply("Fine", { usage: { input: -1, output: 1e300, cost: "free" } })],
    ]);
    const text = jsonl([header, ...entries.with(0, { ...entries[0], parentId: "e4", timestamp: "never" })]);
    const { runs } = await importer.text(text.replace('"DEEP"', deep));
    expect(runs).toMatchObject([{ question: "Cut \ufffd", answer: "Fine", outputTokens: 10, costUsd: null }]);
    expect((await forked(importer.client, runs[0], "after_tool_call", LIVE)).status).toBe("completed");
    expect((await importer.text(await importer.client.exportRun(runs[0].runId))).runs).toMatchObject([
      { answer: "Fine" },
    ]);
  });

  test("is refused with the cause if it holds no turn or is too large", async ({ importer }) => {
    for (const [text, status, message] of [
      [" \n", 400, "The file is empty."],
      ["month,revenue\n", 400, "one JSON object a line. Line 1: not valid JSON."],
      [jsonl(session([])), 400, "The OpenClaw session holds no turn to import."],
      [jsonl([{ format: "picoclaw-ts-export", version: 99 }]), 400, "has version 99"],
      ["\n".repeat(MAX_LINES) + jsonl(TWO_TURNS), 400, "more than 200,000 lines"],
      [`[${"{},".repeat(MAX_BRACKETS)}{}]`, 400, "more than 4,000,000 opening brackets"],
      ["x".repeat(MAX_IMPORT_BYTES), 413, "larger than 64 MiB"],
    ])
      await expect(importer.text(text)).rejects.toMatchObject({ status, message: expect.stringContaining(message) });
    expect((await importer.client.listRuns()).runs).toEqual([]);
  });

  test("loses only the turn that has too many steps", async ({ importer }) => {
    const endless = reply(Array.from({ length: MAX_STEPS + 1 }, () => toolCall("c", "read", {})));
    expect(await importer.lines(session([user("Go"), endless, ...exchange("Stop")]))).toMatchObject({
      damaged: [{ line: 2, reason: "the turn that begins here has more than 5,000 steps" }],
      runs: [{ answer: "Re: Stop" }],
    });
  });

  test("has a note for the requests of a turn that outgrow their room, and still replays", async ({ importer }) => {
    const round = (index) => [reply([toolCall("c", "read", { index })]), result("c", "read", "word ".repeat(60_000))];
    const turn = [user("Read it all"), ...Array.from({ length: 12 }, (_, index) => round(index)).flat(), reply("Done")];
    const { runs, traces } = await importer.lines(session(turn));
    const { checkpoint } = await importer.client.getCheckpoint(
      runs[0].runId,
      traces[0].attempts.at(-1).requestCheckpointId,
    );
    expect(checkpoint.request).toBe("(This request is left out, since the requests come to more than 16 MiB.)");
    expect(checkpoint.messages).toHaveLength(25);
    expect((await forked(importer.client, runs[0], "before_prompt_build", CAPTURED)).answer).toBe("Done");
  });

  test("needs the scope run, where an export needs read", async ({ importer, site }) => {
    const { stdout } = await site.run(["keys", "add", "viewer", "--scope", "read"]);
    const viewer = clientOf(site, /\S{30,}/.exec(stdout)[0]);
    await expect(viewer.importTrajectory(jsonl(TWO_TURNS))).rejects.toMatchObject({ status: 403 });
    expect(await viewer.exportRun((await importer.lines(TWO_TURNS)).runIds[0])).toContain(STOCK_ANSWER);
  });
});

describe.concurrent("a path to import", () => {
  test("that leads to no session is refused by name", async ({ folder }) => {
    const reading = (name) => readImportSource(join(folder, name));
    await expect(reading("gone.jsonl")).rejects.toThrow(/^There is no file .*gone\.jsonl\.$/);
    await expect(reading(".")).rejects.toThrow("has no events.jsonl, so it is not a trajectory bundle");

    writeTo(join(folder, "manifest.json"), '{\n"traceSchema": "openclaw-trajectory"\n}');
    await expect(reading("manifest.json")).rejects.toThrow("manifest.json holds no session");

    writeTo(join(folder, "s.json"), '{\r\n"messages": [,]\r\n}');
    await expect(reading("s.json")).rejects.toThrow("s.json is not valid JSON");

    writeTo(join(folder, "s.jsonl"), jsonl(TWO_TURNS));
    writeTo(join(folder, "s.meta.json"), "{");
    await expect(reading("s.jsonl")).rejects.toThrow("s.meta.json is not valid JSON");

    truncateSync(join(folder, "s.jsonl"), MAX_IMPORT_BYTES + 1);
    await expect(reading("s.jsonl")).rejects.toThrow("s.jsonl: it is larger than 64 MiB");
  });

  test("follows no link out of a bundle", async ({ folder }) => {
    writeTo(join(folder, "diary.txt"), "Private");
    writeTo(join(folder, "bundle/events.jsonl"), "{}");
    symlinkSync("../diary.txt", join(folder, "bundle/system-prompt.txt"));
    await expect(readImportSource(join(folder, "bundle"))).rejects.toThrow("system-prompt.txt is not a plain file");
  });

  test("is unpacked if it is zstd, or says how to on a Node that cannot", async ({ folder }) => {
    const path = join(folder, "s1.jsonl.deleted.zst");
    writeTo(path, zlib.zstdCompressSync?.(jsonl(TWO_TURNS)) ?? "");
    if (zlib.zstdCompressSync) expect(await readImportSource(path)).toBe(jsonl(TWO_TURNS));
    else await expect(readImportSource(path)).rejects.toThrow("Run `zstd -d` on s1.jsonl.deleted.zst");
  });
});
