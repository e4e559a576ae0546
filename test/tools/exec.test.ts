import { join } from "node:path";
import { expect } from "vitest";
import { containing, test, writeTo } from "../support/harness.ts";
import { eventually } from "../support/http.ts";
import { calls, rounds, says } from "../support/model.ts";
import { isRunning } from "../support/processes.ts";
import { SECRET, toolsIn } from "../support/tools.ts";

test.for([
  ['echo "example.com/a?T"', "ok", "example.com/a?T\n"],
  ["node skills/a/test.js", "ok", "ran\n"],
  ["x=$(echo kill); echo `echo $x`", "ok", "kill\n"],
  ["cat; sleep 0.1 & wait", "ok", "(no output)"],
  ["echo out; echo err >&2; exit 3", "failed", "out\n\nSTDERR:\nerr\n\n[Command exited with code 3]"],
  ["kill -9 $$", "failed", "[Command was ended by SIGKILL]"],
])("%s", async ([command, outcome, text], { folder }) => {
  const { root, use } = await toolsIn(folder);
  writeTo(join(root, "skills/a/test.js"), 'console.log("ran")');
  expect(await use("exec", { command })).toMatchObject({ outcome, text });
});

test("action may be run or left out, and cwd stays in the workspace", async ({ folder }) => {
  const { root, use } = await toolsIn(folder);
  writeTo(join(root, "sub/f"), "");
  expect((await use("exec", { action: "run", command: "pwd", cwd: "sub", background: "false", pty: false })).text).toBe(
    `${root}/sub\n`,
  );
  expect(await use("exec", { action: "poll", command: "pwd" })).toMatchObject({
    outcome: "invalid",
    text: containing('expected "run"'),
  });
  expect(await use("exec", { command: "pwd", cwd: ".." })).toMatchObject({
    outcome: "denied",
    text: containing(".. is outside the workspace"),
  });
  expect((await use("exec", { command: "pwd", cwd: "nope" })).text).toBe("nope does not exist.");
});

test("a refusal says what was refused and why", async ({ folder }) => {
  const { use } = await toolsIn(folder, {
    tools: { exec: { custom_deny_patterns: ["^echo"], custom_allow_patterns: ["fine$"] } },
  });
  expect(await use("exec", { command: "ECHO no" })).toMatchObject({
    outcome: "denied",
    text: containing("Command blocked by safety guard: it matches /^echo/ in tools.exec.custom_deny_patterns"),
  });
  expect((await use("exec", { command: "echo fine" })).text).toBe("fine\n");
});

test.for([
  [{ timeout_seconds: 1 }, 9999],
  [{ timeout_seconds: 0 }, 1],
])("with %j and timeout %d, a command and its children end after a second", async ([exec, timeout], { folder }) => {
  const { use } = await toolsIn(folder, { tools: { exec } });
  const { outcome, text } = await use("exec", { command: "trap '' TERM; sleep 600 & echo $!; wait", timeout });
  expect([outcome, text]).toEqual(["timeout", expect.stringMatching(/^\d+\n\n\[Command timed out after 1 s\]$/)]);
  await eventually(() => expect(isRunning(Number.parseInt(text, 10))).toBe(false));
});

test("a background child that keeps the output open does not hold the tool, and ends with it", async ({ folder }) => {
  const { use } = await toolsIn(folder);
  const { outcome, text } = await use("exec", { command: "sleep 600 & echo $!" });
  expect(outcome).toBe("ok");
  await eventually(() => expect(isRunning(Number(text))).toBe(false));
});

test("a child in a process group of its own ends too", async ({ folder }) => {
  const { use } = await toolsIn(folder);
  const { outcome, text } = await use("exec", { command: "bash -c 'set -m; sleep 600 & echo $!; wait'", timeout: 2 });
  expect(outcome).toBe("timeout");
  await eventually(() => expect(isRunning(Number.parseInt(text, 10))).toBe(false));
});

test("long output keeps both ends, whole characters, and no half of a secret", async ({ folder }) => {
  const { root, use } = await toolsIn(folder);
  writeTo(join(root, "f"), `${"😀".repeat(4990)}${SECRET}${"é".repeat(2_000_000)}END`);
  expect((await use("exec", { command: "cat f" })).text).toBe(
    `${"😀".repeat(4990)}[FILTERED]\n[TRUNCATED: the middle of the output is left out]\n${"é".repeat(4997)}END`,
  );
});

test("a command inherits nothing of the gateway's environment but the basics", async ({ site }) => {
  site.model.script = rounds(calls("exec", { command: "env" }), says("Done."));
  await site
    .configure()
    .run(["agent", "-m", "Go"], { env: { OPENAI_API_KEY: "short", SOMETHING_ELSE: "x", LANG: "C.UTF-8" } });
  const names = site.model.results[0].match(/^\w+(?==)/gm).filter((name) => !["PWD", "SHLVL", "_"].includes(name));
  expect(names.sort()).toEqual(["HOME", "LANG", "PATH"]);
});
