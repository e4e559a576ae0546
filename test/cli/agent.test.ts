import { existsSync, readFileSync } from "node:fs";
import { describe, expect } from "vitest";
import { containing, MEMBER, test } from "../support/harness.ts";
import { eventually } from "../support/http.ts";
import { API_KEY, calls, latch, rounds, says, wordsOf } from "../support/model.ts";
import { isRunning } from "../support/processes.ts";

const questions = (site) => site.model.lastMessages.filter(({ role }) => role === "user").map(wordsOf);

describe.concurrent("picoclaw agent", () => {
  test("-m prints the feedback and then the answer", async ({ site }) => {
    site.model.script = rounds(calls("exec", { command: "sleep 0.2" }), says("It is **done**."));
    const { code, stdout, stderr } = await site.configure().run(["agent", "-m", "Go"]);
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
    expect(stdout.replace(/· .*/, "· T")).toBe(
      '🔧 `exec`\n```json\n{"command":"sleep 0.2"}\n```\n✓ `exec` · T\n🦞 It is done.\n',
    );
    expect(site.telegram.calls).toEqual([]);
  });

  test("a session goes on from one command to the next, and -s starts another", async ({ site }) => {
    await site.configure().run(["agent", "-m", "one"]);
    await site.run(["agent", "-m", "two"]);
    expect(questions(site)).toEqual(["one", "two"]);
    await site.run(["agent", "-s", "work", "-m", "three"]);
    expect(questions(site)).toEqual(["three"]);
  });

  test("--model overrides the session's /model, for that command alone", async ({ site }) => {
    site.configure({ models: ["large", "small"] });
    await site.run(["agent", "-m", "/model large"]);
    const { stdout } = await site.run(["agent", "--model", "small"], { input: "Hi\n/model test\n" });
    expect(stdout).toContain("This chat uses `small`. It was set with `--model`.");
    await site.run(["agent", "-m", "Hi"]);
    expect(site.model.requests.map(({ body }) => body.model)).toEqual(["small", "large"]);
  });

  test("without -m it answers each line until exit", async ({ site }) => {
    const { code, stdout } = await site.configure().run(["agent"], { input: "one\n\ntwo\r\nexit\nthree\n" });
    expect({ code, stdout }).toEqual({ code: 0, stdout: "🦞 Hello.\n🦞 Hello.\n" });
    expect(questions(site)).toEqual(["one", "two"]);
  });

  test("a failed turn exits 1, and -d logs to standard error", async ({ site }) => {
    site.model.queue.push({ status: 401 });
    const { code, stdout, stderr } = await site.configure().run(["agent", "-d", "-m", "Hi"]);
    expect(code).toBe(1);
    expect(stdout).toMatch(/^🦞 ⚠️ The model `test` refused the API key/);
    expect(stderr).toContain("[DEBUG] agent: Full LLM request");
  });

  test("the model cannot send escape codes to the terminal", async ({ site }) => {
    site.model.queue.push(says("a\u001b]0;title\u0007b"));
    expect((await site.configure().run(["agent", "-m", "Hi"])).stdout).toBe("🦞 a\\u001b]0;title\\u0007b\n");
  });

  test("Ctrl+C stops the command and its children, closes the progress, and the next turn works", async ({ site }) => {
    site.model.queue.push({
      calls: [
        ["exec", { command: "sleep 600 & echo $! > pid; wait" }],
        ["exec", { command: "touch never" }],
      ],
    });
    const agent = site.configure().spawn(["agent", "-m", "Sleep"]);
    const pid = await eventually(() => Number(/^(\d+)\n$/.exec(site.read("pid"))[1]));
    const { code, stdout } = await agent.kill("SIGINT");
    expect(code).toBe(1);
    expect(stdout).toMatch(/✗ `exec` · `stopped`\n■ Stopped\.\n🦞 Stopped\.\n$/);
    await eventually(() => expect(isRunning(pid)).toBe(false));
    expect(site.query("SELECT status FROM runs")).toEqual([{ status: "cancelled" }]);

    expect((await site.run(["agent", "-m", "Next"])).stdout).toBe("🦞 Hello.\n");
    expect(site.model.results).toEqual([containing("Stopped by the user"), containing("Not run")]);
  });

  test("it shares the store with a running gateway, and neither takes the other's turn", async ({ site }) => {
    const [chat, terminal] = [latch(), latch()];
    site.model.queue.push(says("For the terminal.", terminal), says("For the chat.", chat));
    const agent = site.configure().spawn(["agent", "-m", "Hi"]);
    await eventually(() => expect(site.model.requests).toHaveLength(1));
    await site.gateway();
    site.telegram.say(MEMBER, "Hi");
    await eventually(() => expect(site.model.requests).toHaveLength(2));

    expect(await site.run(["agent", "-m", "Me too"])).toMatchObject({
      code: 1,
      stderr: containing("is in use by another picoclaw agent"),
    });
    expect((await site.run(["agent", "-s", "other", "-m", "Hi"])).stdout).toBe("🦞 Hello.\n");
    chat.open();
    terminal.open();
    expect((await agent.exited).stdout).toBe("🦞 For the terminal.\n");
    await site.sees(MEMBER, "For the chat.");
    expect(site.model.requests).toHaveLength(3);
  });

  test("several can start together in a new home", async ({ site }) => {
    site.configure();
    const runs = await Promise.all(
      ["a", "b", "c", "d"].map((session) => site.run(["agent", "-s", session, "-m", "Hi"])),
    );
    expect(runs.map(({ stdout, stderr }) => stdout + stderr)).toEqual(Array(4).fill("🦞 Hello.\n"));
  });
});

describe.concurrent("picoclaw demo", () => {
  test("with no model and no terminal, it plays one turn with real tools and leaves nothing behind", async ({
    site,
  }) => {
    const { code, stdout } = await site.run(["demo"]);
    expect(code).toBe(0);
    expect(stdout).toMatch(
      /NOT an LLM[\s\S]*✓ `append_file`[\s\S]*✓ `exec`[\s\S]*🦞 Done[\s\S]*renew the passport\ncall the plumber/,
    );
    expect([existsSync(/Workspace: (\S+)/.exec(stdout)[1]), existsSync(site.home)]).toEqual([false, false]);
  });

  test("it uses a configured model, with feedback on, and leaves the bots alone", async ({ site }) => {
    site.model.script = rounds(calls("list_dir", { path: "." }), says("One file."));
    const { stdout } = await site.configure({ feedback: { enabled: false } }).run(["demo"]);
    expect(stdout).toMatch(/Model: test\n[\s\S]*✓ `list_dir`[\s\S]*🦞 One file/);
    expect(site.model.results).toEqual(["FILE: todo.txt"]);
    expect(site.telegram.calls).toEqual([]);
  });
});

describe.concurrent("the small commands", () => {
  test("version prints the package's", async ({ site }) => {
    const { version } = JSON.parse(readFileSync("package.json", "utf8"));
    expect(await site.run(["version"])).toMatchObject({ code: 0, stdout: containing(`picoclaw-ts ${version} `) });
  });

  test("config show warns whatever the log level, and of a model that cannot be found", async ({ site }) => {
    site.configure({ gateway: { log_level: "fatal" }, devices: { enabled: true }, defaults: { model_name: "tset" } });
    expect((await site.run(["config", "show"])).stderr).toMatch(/ignored: devices[\s\S]*"tset" is not in model_list/);
  });

  test("config show gives each value and its source, masks secrets and contacts nothing", async ({ site }) => {
    site.configure({
      model: { custom_headers: { "X-Team": "header-value" } },
      tools: { web: { proxy: "http://user:pw@127.0.0.1:9" } },
    });
    const env = { PICOCLAW_TOOLS_EXEC_TIMEOUT_SECONDS: "5", GROQ_API_KEY: "short" };
    const { code, stdout } = await site.run(["config", "show"], { env });
    expect(code).toBe(0);
    expect(stdout.replace(/ +#/g, " #").split("\n")).toEqual(
      expect.arrayContaining([
        `agents.defaults.model_name = "test" # ${site.configPath}`,
        `agents.defaults.workspace = "${site.workspace}" # default`,
        "tools.exec.timeout_seconds = 5 # PICOCLAW_TOOLS_EXEC_TIMEOUT_SECONDS",
        `tools.web.proxy = "http://user:[FILTERED]@127.0.0.1:9" # ${site.configPath}`,
        `model_list[0].api_keys = ["[FILTERED]"] # ${site.configPath}`,
        `model_list[0].custom_headers = {"x-team":"[FILTERED]"} # ${site.configPath}`,
        `channel_list.telegram.settings.token = "[FILTERED]" # ${site.configPath}`,
        'GROQ_API_KEY = "[FILTERED]" # environment',
      ]),
    );
    expect([...site.telegram.calls, ...site.model.requests]).toEqual([]);

    const json = (await site.run(["config", "show", "--json"])).stdout;
    expect(JSON.parse(json).values).toContainEqual({
      key: "agents.defaults.max_tokens",
      value: 32768,
      source: "default",
    });
    expect(json).not.toContain(API_KEY);
  });
});
