import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { systemOf } from "../support/agents.ts";
import { test } from "../support/contract.ts";
import { containing, writeTo } from "../support/harness.ts";
import { calls, rounds, says } from "../support/model.ts";
import { follow, json, PRICED, refused, section, shown, turn } from "./support.ts";

const LOOK = calls("exec", { command: "echo x >> effects; echo 42" });
const ANSWER = says("The total is 42.");

/** `save` writes the export of one turn with further lines, and gives the file's name. */
async function exported(chat, config = PRICED) {
  const { site } = chat;
  chat.model.script = rounds(LOOK, ANSWER);
  await chat.start({ models: ["other"], ...config });
  const jsonl = await shown(site, "export", await turn(chat, "What is the total?"));
  const save = (name, ...lines) => {
    const more = lines.map((line) => (typeof line === "string" ? line : JSON.stringify({ type: "expect", ...line })));
    writeTo(join(site.folder, name), jsonl + more.join("\n"));
    return name;
  };
  return { jsonl, save, added: jsonl.split("\n").length };
}

/** The output of a test that must fail. */
async function failing(site, ...args) {
  const { code, stdout, stderr } = await site.ocdb("test", ...args);
  expect({ code, stderr }, stdout).toEqual({ code: 1, stderr: "" });
  return stdout;
}

describe.concurrent("ocdb export and import", () => {
  test("carry a run to another installation, where it replays with --captured", async ({ chat, site }) => {
    const { save } = await exported(chat);
    await chat.gateway.kill("SIGTERM");
    rmSync(site.home, { recursive: true });
    await chat.start();
    const asked = chat.model.requests.length;

    const output = await shown(site, "import", save("turn.jsonl", { contains: "42" }));
    expect(output).toMatch(/^Imported 8 events from turn\.jsonl\n/);
    expect(output).not.toContain("Damaged");
    expect(await follow(site, output, "inspect")).toMatch(/Mode : imported.*\nGaps \(\d\):\n {2}- \w/s);
    const [{ runId }] = await json(site, "runs");
    const fork = await json(site, "replay", runId, "--from", "before_model_call", "--captured", "--wait");
    expect([fork.answer, chat.model.requests.length]).toEqual(["The total is 42.", asked]);

    expect(await shown(site, "import", "turn.jsonl")).toMatch(/^Imported 0 events from turn\.jsonl\n.*before/);
    expect(await json(site, "import", "turn.jsonl")).toEqual({ imported: 0, runIds: [runId], damaged: [] });
    expect(await refused(site, "export", "run-none")).toContain("names no run");
  });

  test("report damaged lines by number, and keep the rest", async ({ chat, site }) => {
    await chat.start();
    const lines = ['{"role":"user","content":"Hi"}', '{"role":"assi', '{"role":"assistant","content":"Hello."}', "[]"];
    writeTo(join(site.folder, "session.jsonl"), `\ufeff${lines.join("\r\n")}`);
    const output = await shown(site, "import", "session.jsonl");
    expect(output).toContain("Imported 2 events from session.jsonl\n");
    expect(section(output, "Damaged")).toMatch(/line 2: not valid JSON\n +line 4: not a JSON object$/);
    const trace = await follow(site, output, "inspect");
    expect(section(trace, "Answer")).toContain("Hello.");
    expect(trace).toContain("Tokens : not reported\n");
    expect(section(trace, "Delivery")).toBe("Delivery:\n  It was imported, and its delivery is not on record.");
    expect(await follow(site, trace, "--captured")).toContain("Status : completed");

    writeTo(join(site.folder, "notes.txt"), "Buy plums.");
    expect(await refused(site, "import", "notes.txt")).toContain("is not an OpenClaw session");
  });
});

describe.concurrent("ocdb test", () => {
  test("asks the chosen model with today's prompt, and runs no tool", async ({ chat, site }) => {
    const { jsonl, save } = await exported(chat);
    site.write("AGENT.md", "Written since.");
    const file = save(
      "total.jsonl",
      { contains: ["42", "TOTAL"], lacks: "sorry", matches: "\\d+\\.$" },
      { calls: "exec", neverCalls: "write_file", noFindings: true, maxCostUsd: 0.4 },
    );
    writeTo(join(site.folder, "saved.jsonl"), `\ufeff${jsonl.trim().replaceAll("\n", "\r\n")}`);
    expect(await shown(site, "test", file, "saved.jsonl", "--model", "other")).toMatch(
      /^✓ total\.jsonl {2}fork-\w+\n✓ saved\.jsonl {2}fork-\w+\n\n2 tests: 2 passed, 0 failed\. Cost: \$0\.80\n$/,
    );
    const { body } = chat.model.requests.at(-1);
    expect([body.model, systemOf(body), chat.model.results[0].trim()]).toEqual(["other", containing("since"), "42"]);
    expect(site.read("effects")).toBe("x\n");
  });

  test("knows a call again whose arguments the export has masked", async ({ chat, site }) => {
    const write = (path) => calls("write_file", { path, content: "token = get_token()" });
    chat.model.script = rounds(write("a.py"), ANSWER);
    await chat.start();
    const jsonl = await shown(site, "export", await turn(chat, "Write it"));
    expect(jsonl).not.toContain("get_token");
    writeTo(join(site.folder, "code.jsonl"), jsonl);
    expect(await shown(site, "test", "code.jsonl")).toContain("1 passed");
    chat.model.script = rounds(write("b.py"), ANSWER);
    expect(await failing(site, "code.jsonl")).toContain("arguments differ");
  });

  test("fails when the tool calls differ, and says how", async ({ chat, site }) => {
    const file = (await exported(chat)).save("total.jsonl");
    chat.model.script = () => ANSWER;
    const guessed = await failing(site, file);
    expect(guessed).toMatch(/^✗ total\.jsonl.*tool calls differ.*\[0\] exec: only in a.*1 test: 0 passed, 1 failed/s);
    expect(await follow(site, guessed, "diff")).toContain("Tool calls : 1 → 0");
    await shown(site, "test", file, "--any-calls");
    expect(await failing(site, file, "--any-calls", "--calls", "exec")).toContain("exec was not called.");

    chat.model.script = rounds(calls("exec", { command: "echo y >> effects" }), ANSWER);
    const other = await failing(site, file);
    expect(other).toContain("It stopped at a call of exec that has no recorded result.");
    expect(other).toMatch(/\[0\] exec: arguments differ\n +- exec .*echo x.*\n +\+ exec .*echo y/);
    expect(await failing(site, file, "--mock", "exec=42")).toContain("arguments differ");
    await shown(site, "test", file, "--mock", "exec=42", "--any-calls");
    expect(site.read("effects")).toBe("x\n");
  });

  test("fails on each expectation that is missed, from the file or a flag", async ({ chat, site }) => {
    const { save } = await exported(chat);
    chat.model.script = rounds(LOOK, says("The total is 42", { finish: "length" }));
    const stated = { contains: "43", lacks: "Total", matches: "^the", calls: "read_file", neverCalls: "exec" };
    const failures = [
      'The answer does not contain "43".',
      'The answer contains "Total".',
      "The answer does not match /^the/.",
      "read_file was not called.",
      "exec was called.",
      containing("It has the finding output_truncated"),
      "It cost $0.40, more than $0.39.",
    ];
    const files = [save("strict.jsonl", { ...stated, noFindings: true, maxCostUsd: 0.39 }), save("plain.jsonl")];
    expect(JSON.parse(await failing(site, ...files, "--json"))).toMatchObject({
      passed: false,
      spentUsd: 0.8,
      results: [
        { file: "strict.jsonl", passed: false, failures },
        { file: "plain.jsonl", passed: true, failures: [] },
      ],
    });
    const flags = "--contains 43 --lacks Total --matches ^the --calls read_file --never-calls exec --no-findings";
    const flagged = await failing(site, "plain.jsonl", ...flags.split(" "), "--max-cost", "0.39", "--json");
    expect(JSON.parse(flagged).results[0].failures).toEqual(failures);
  });

  test("does not pass what it could not check", async ({ chat, site }) => {
    const file = (await exported(chat, {})).save("total.jsonl");
    expect(await failing(site, file, "--max-cost", "5")).toMatch(/The cost is unknown.*Cost: unknown/s);
    expect(await failing(site, file, "--prompt-version", "v9")).toContain("There is no prompts/v9.md");
    chat.model.script = () => ({ status: 400 });
    const broken = await failing(site, file, "--lacks", "sorry");
    expect(broken).toMatch(/refused the request\. HTTP 400: Planted fault\n/);
    expect(broken).not.toContain("only in a");
  });

  test("refuses a misspelt expectation or a damaged file, before any model is asked", async ({ chat, site }) => {
    const { jsonl, save, added } = await exported(chat);
    const asked = chat.model.requests.length;
    const good = save("good.jsonl");
    for (const [line, words] of [
      [{ contians: "42" }, `line ${added}: contians is not an expectation. Did you mean contains?`],
      [{ constructor: "42" }, "constructor is not an expectation"],
      [{ event: "42" }, "event is not an expectation"],
      [{ type: "expcet", contains: "42" }, `line ${added}: It is no part of the export`],
      ['{"type":"expect","contains":42', `line ${added}: It is not a JSON object`],
      [{}, "It expects nothing"],
      [{ contains: 42 }, "contains takes a text"],
      [{ lacks: [] }, "lacks takes a text"],
      [{ noFindings: "yes" }, "noFindings takes only true"],
      [{ maxCostUsd: "1" }, "maxCostUsd takes a number"],
      [{ neverCalls: "exce" }, "exce is not a tool of this run. Did you mean exec?"],
      ['{"run":"run-1","position":1,"event":{}}', `line ${added}: `],
      [jsonl, "holds 2 exports"],
    ])
      expect(await refused(site, "test", good, save("bad.jsonl", line))).toMatch(
        new RegExp(`^Error: bad\\.jsonl.*${words.replace(/[.?]/g, "\\$&")}`),
      );
    writeTo(join(site.folder, "empty.jsonl"), "");
    expect(await refused(site, "test", "empty.jsonl")).toContain("is not an export");
    expect(chat.model.requests).toHaveLength(asked);
  });
});
