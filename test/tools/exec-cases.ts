import { execFileSync } from "node:child_process";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { expect } from "vitest";
import { containing, MEMBER, test, writeTo } from "../support/harness.ts";
import { eventually } from "../support/http.ts";
import { calls, rounds, says } from "../support/model.ts";
import { lingerer, SECRET, toolsIn } from "../support/tools.ts";

/** What holds of commands whether or not they are confined. `sandbox` is the value of tools.exec.sandbox. */
export function execCases(sandbox) {
  const env = { PICOCLAW_TOOLS_EXEC_SANDBOX: sandbox };
  const toolsAt = (folder, exec) => toolsIn(folder, { tools: { exec } }, { env });

  async function background(folder, command, more) {
    const tools = await toolsAt(folder);
    const { sessionId } = JSON.parse((await tools.use("exec", { command, background: "true", ...more })).text);
    const attempt = (action, args, context) => tools.use("exec", { action, sessionId, ...args }, context);
    const act = async (action, args) => JSON.parse((await attempt(action, args)).text);
    let output = "";
    const prints = (text) =>
      eventually(async () => {
        const { output: fresh } = await act("read");
        output += fresh;
        expect(output).toBe(text);
      });
    const reaches = (state) => eventually(async () => expect(await act("poll")).toMatchObject(state));
    return { ...tools, sessionId, attempt, act, prints, reaches };
  }

  test.for([
    ['echo "example.com/a?T"', "ok", "example.com/a?T\n"],
    ["node skills/a/test.js", "ok", "ran\n"],
    ["x=$(echo kill); echo `echo $x`", "ok", "kill\n"],
    // biome-ignore lint/suspicious/noTemplateCurlyInString: It is the shell's.
    ["x=a; cat <<EOF\n${x}b\nEOF\nrm -rf skills; sleep 9 & kill $!; ls", "ok", "ab\n"],
    ["cat; sleep 0.1 & wait", "ok", "(no output)"],
    ["echo out; echo err >&2; exit 3", "failed", "out\n\nSTDERR:\nerr\n\n[Command exited with code 3]"],
    ["kill -9 $$", "failed", sandbox === "off" ? "[Command was ended by SIGKILL]" : "[Command exited with code 137]"],
  ])("%j", async ([command, outcome, text], { folder }) => {
    const { root, use } = await toolsAt(folder);
    writeTo(join(root, "skills/a/test.js"), 'console.log("ran")');
    expect(await use("exec", { command })).toMatchObject({ outcome, text });
  });

  test("action may be run or left out, and cwd stays in the workspace", async ({ folder }) => {
    const { root, use } = await toolsAt(folder);
    writeTo(join(root, "sub/f"), "");
    const plain = { action: "run", command: "pwd", cwd: "sub", background: "false", pty: false };
    expect((await use("exec", plain)).text).toBe(`${root}/sub\n`);
    expect(await use("exec", { command: "pwd", cwd: ".." })).toMatchObject({
      outcome: "denied",
      text: containing(".. is outside the workspace"),
    });
    expect((await use("exec", { command: "pwd", cwd: "nope" })).text).toBe("nope does not exist.");
  });

  test("a refusal says what was refused and why", async ({ folder }) => {
    const { use } = await toolsAt(folder, { custom_deny_patterns: ["^echo"], custom_allow_patterns: ["fine$"] });
    for (const background of [false, true]) {
      expect(await use("exec", { command: "ECHO no", background })).toMatchObject({
        outcome: "denied",
        text: containing("Command blocked by safety guard: it matches /^echo/ in tools.exec.custom_deny_patterns"),
      });
    }
    expect((await use("exec", { command: "echo fine" })).text).toBe("fine\n");
    expect((await use("exec", { command: "true", pty: "true" })).text).toContain("pty is not supported");
    expect(await use("exec", {})).toMatchObject({ outcome: "invalid", text: containing("run needs command") });
    expect((await use("exec", { action: "poll", command: "echo fine" })).text).toContain("poll needs sessionId");
  });

  test.for([
    [{ timeout_seconds: 1 }, 9999],
    [{ timeout_seconds: 0 }, 1],
  ])("with %j and timeout %d, a command and its children end after a second", async ([exec, timeout], { folder }) => {
    const { root, use } = await toolsAt(folder, exec);
    execFileSync("mkfifo", [join(root, "pipe")]);
    const untilChildEnds = readFile(join(root, "pipe"), "utf8");
    expect(await use("exec", { command: "trap '' TERM; echo begun; sleep 600 >pipe & wait", timeout })).toMatchObject({
      outcome: "timeout",
      text: "begun\n\n[Command timed out after 1 s]",
    });
    expect(await untilChildEnds).toBe("");
  });

  test("a child in a process group of its own ends too", async ({ folder }) => {
    const [{ root, use }, child] = [await toolsAt(folder), await lingerer()];
    writeTo(join(root, "job.sh"), `set -m; ${child.command} & ${child.untilUp}`);
    expect((await use("exec", { command: "bash job.sh" })).outcome).toBe("ok");
    await child.ended();
  });

  test("a child that keeps the output open does not hold the tool, and ends with it", async ({ folder }) => {
    const [{ use }, child] = [await toolsAt(folder), await lingerer()];
    expect((await use("exec", { command: `${child.command} & ${child.untilUp}` })).outcome).toBe("ok");
    await child.ended();
  });

  test("long output keeps both ends, whole characters, and no half of a secret", async ({ folder }) => {
    const { root, use } = await toolsAt(folder);
    writeTo(join(root, "f"), `${"😀".repeat(4990)}${SECRET}${"é".repeat(2_000_000)}END`);
    expect((await use("exec", { command: "cat f" })).text).toBe(
      `${"😀".repeat(4990)}[FILTERED]\n[TRUNCATED: the middle of the output is left out]\n${"é".repeat(4997)}END`,
    );
  });

  test("a command inherits nothing of the gateway's environment but the basics", async ({ site }) => {
    site.model.script = rounds(calls("exec", { command: "env" }), says("Done."));
    const more = { OPENAI_API_KEY: "short", SOMETHING_ELSE: "x", LANG: "C.UTF-8", TMPDIR: "/tmp" };
    await site.configure().run(["agent", "-m", "Go"], { env: { ...env, ...more } });
    const names = site.model.results[0].match(/^\w+(?==)/gm).filter((name) => !["PWD", "SHLVL", "_"].includes(name));
    expect(names.sort()).toEqual(["HOME", "LANG", "PATH", "TMPDIR"]);
  });

  test("/stop ends a command and its children, and the next turn works", async ({ site }) => {
    const child = await lingerer();
    site.model.queue.push(calls("exec", { command: `${child.command} & wait` }));
    await site.configure().gateway([], { env });
    site.telegram.say(MEMBER, "Go");
    await child.started();
    site.telegram.say(MEMBER, "/stop");
    await site.answered(MEMBER, "Stopped.");
    await child.ended();
    site.telegram.say(MEMBER, "Again");
    await site.answered(MEMBER, "Hello.");
  });

  test.for(["SIGTERM", "SIGKILL"])(
    "a background command outlives its turn, but not a gateway's %s",
    async (signal, { site }) => {
      const child = await lingerer();
      const turn = async (args, answer) => {
        site.model.queue.push(calls("exec", args), says(answer));
        site.telegram.say(MEMBER, "Go");
        await site.answered(MEMBER, answer);
        return site.model.results.at(-1);
      };
      const gateway = await site.configure().gateway([], { env });
      const { sessionId } = JSON.parse(
        await turn({ command: `${child.command} & wait`, background: "true" }, "Started."),
      );
      await child.started();
      expect(await turn({ action: "poll", sessionId }, "Running.")).toContain('"status":"running"');
      expect((await gateway.kill(signal)).code).toBe(signal === "SIGTERM" ? 0 : signal);
      await child.ended();

      await site.gateway([], { env });
      expect(await turn({ action: "read", sessionId }, "Gone.")).toContain(
        "A restart of the gateway ends all background commands",
      );
    },
  );

  test("a background command takes input and keys, and each output is read once", async ({ folder }) => {
    const { act, attempt, prints, reaches, sessionId } = await background(
      folder,
      "printf Name:; cat; echo bye >&2; exit 3",
    );
    await prints("Name:");
    await act("write", { data: "Zoë" });
    expect((await attempt("send-keys", { keys: "tab, up" })).text).toContain('"up" cannot be sent without a terminal');
    await act("send-keys", { keys: "Enter" });
    await prints("Name:Zoë\n");
    await act("send-keys", { keys: "ctrl-d" });
    await reaches({ status: "done", exitCode: 3, unreadBytes: 4 });
    await prints("Name:Zoë\nbye\n");
    expect((await attempt("write", { data: "x" })).text).toContain("has ended");
    expect((await act("list")).sessions).toMatchObject([{ sessionId, command: containing("printf"), status: "done" }]);
  });

  test("ctrl-c lets a program tidy up", async ({ folder }) => {
    const { act, prints, reaches } = await background(
      folder,
      "trap 'sleep 0.2; echo tidy; exit 0' INT; echo up; read line",
    );
    await prints("up\n");
    await act("send-keys", { keys: "ctrl-c" });
    await reaches({ status: "done", exitCode: 0 });
    await prints("up\ntidy\n");
  });

  test("ctrl-c reaches a child in a process group of its own", async ({ folder }) => {
    const { act, prints, reaches } = await background(
      folder,
      "timeout 600 sh -c 'echo up; exec sleep 600'; echo after",
    );
    await prints("up\n");
    await act("send-keys", { keys: "ctrl-c" });
    await reaches({ status: "done" });
  });

  test("kill ends a background command's children, and a timeout ends one that was given it", async ({ folder }) => {
    const child = await lingerer();
    const { act } = await background(folder, `${child.command} & wait`);
    await child.started();
    expect(await act("kill")).toMatchObject({ status: "done", endedBy: "SIGKILL" });
    await child.ended();
    await (await background(folder, "sleep 600", { timeout: 1 })).reaches({ status: "timed out" });
  });

  test("a secret that is split between two reads is masked", async ({ folder }) => {
    const command = `printf 'key ${SECRET.slice(0, 12)}'; read line; echo '${SECRET.slice(12)}!'; printf a-c`;
    const { act, prints } = await background(folder, command);
    await prints("key ");
    expect((await act("read")).note).toContain("held back");
    await act("write", { data: "\n" });
    await prints("key [FILTERED]!\na-c");
  });

  test("the newest MiB of unread output is kept, in whole characters", async ({ folder }) => {
    const { act, reaches } = await background(folder, `node -e "process.stdout.write('😀'.repeat(500000) + 'END')"`);
    await reaches({ status: "done" });
    let { output, droppedBytes, unreadBytes } = await act("read");
    expect(output).toBe("😀".repeat(20_000));
    while (unreadBytes > 0) {
      const page = await act("read");
      [output, unreadBytes] = [output + page.output, page.unreadBytes];
    }
    expect(output.replaceAll("😀", "")).toBe("END");
    expect(Buffer.byteLength(output) + droppedBytes).toBe(2_000_003);
    expect(Buffer.byteLength(output)).toSatisfy((bytes) => bytes > 950_000 && bytes <= 1_048_576);
  });

  test("sessions belong to one conversation and trust, and only eight run there", async ({ folder }) => {
    const { use, act, attempt } = await background(folder, "sleep 600");
    for (const other of [{ conversation: "two" }, { principal: { trust: "guest" } }]) {
      expect((await attempt("kill", {}, other)).text).toContain("There is no session");
      expect((await attempt("list", {}, other)).text).toBe('{"sessions":[]}');
    }
    const start = (context) => use("exec", { command: "sleep 600", background: true }, context);
    const results = await Promise.all(Array.from({ length: 8 }, () => start()));
    expect(results.filter(({ outcome }) => outcome !== "ok")).toEqual([
      { outcome: "denied", text: containing("8 background commands are already running") },
    ]);
    expect((await start({ conversation: "two" })).outcome).toBe("ok");
    await act("kill");
    expect((await start()).outcome).toBe("ok");
    expect((await act("list")).sessions).toHaveLength(8);
  });
}
