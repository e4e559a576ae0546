import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { loadConfig } from "../../src/config/load.ts";
import { containing, MEMBER, test, writeTo } from "../support/harness.ts";
import { eventually } from "../support/http.ts";
import { API_KEY, latch, says } from "../support/model.ts";
import { LocalSlack } from "../support/slack.ts";
import { atTerminal } from "./terminal.ts";

const OTHER = "Another OpenAI-compatible server";
const textOf = (site, name) => readFileSync(join(site.home, name), "utf8");
const localBot = (site) => ({ PICOCLAW_CHANNELS_TELEGRAM_BASE_URL: site.telegram.url });

async function enterModel(person, site, key) {
  await person.choose("Who provides the model?", OTHER);
  await person.answer("Its address", site.model.url);
  await person.answer("The model's id", "openai/small");
  await person.answer("API key", key);
}

describe.concurrent("picoclaw onboard", () => {
  test("leads from nothing, past wrong secrets, to a bot that answers", async ({ site }) => {
    site.model.queue.push({ status: 401, body: { error: { message: "Bad key: wrong-key-123" } } });
    const person = atTerminal(site, ["o"], localBot(site));
    await person.choose("Where will you chat", "Telegram");
    await person.answer("Bot token", "two words");
    await person.answer("Expected ASCII text", "1:wrong-token");
    await person.sees("Telegram rejected the bot token");
    await person.choose("What now?", "Enter another token");
    await person.answer("Bot token", site.telegram.settings.token);
    await person.answer("Who may use it?", "ana");
    await person.answer("admits nobody", `\x15${MEMBER}, @ana`);
    await enterModel(person, site, "wrong-key-123");
    await person.sees("HTTP 401");
    await person.choose("What now?", "Enter the model again");
    await enterModel(person, site, API_KEY);
    for (const question of ["Show each tool call", "In groups", "after 30 days", "Write this?"])
      await person.answer(question);

    expect(await person.exited).toMatchObject({ code: 0, stdout: containing("picoclaw gateway") });
    expect(person.stdout).not.toMatch(/wrong-key-123|wrong-token/);
    expect(JSON.parse(textOf(site, "config.json"))).toEqual({
      version: 3,
      agents: { defaults: { model_name: "openai/small", tool_feedback: { enabled: true } } },
      model_list: [{ model_name: "openai/small", model: "vllm/openai/small", api_base: site.model.url, enabled: true }],
      channel_list: { telegram: { enabled: true, allow_from: ["1", "@ana"], group_trigger: { mention_only: true } } },
      debug: { trace_retention_days: 30 },
    });
    expect(statSync(join(site.home, ".security.yml")).mode & 0o777).toBe(0o600);
    expect(site.read("HEARTBEAT.md")).toMatch(/\nAdd your heartbeat tasks below this line:\n$/);

    await site.gateway([], { env: localBot(site) });
    site.telegram.say(MEMBER, "Hi");
    await site.sees(MEMBER, "Hello.");
    expect(site.model.requests.at(-1)).toMatchObject({
      body: { model: "openai/small" },
      headers: { authorization: `Bearer ${API_KEY}` },
    });
  });

  test("an older config gains what it lacks, in its own shape, and the workspace keeps its files", async ({ site }) => {
    const slack = await site.add(LocalSlack);
    const { base_url, bot_token, app_token } = slack.settings;
    const old = `{
  // mine
  "agents": { "defaults": { "provider": "vllm", "model": "small", "tool_feedback": { "enabled": false } } },
  "providers": { "vllm": { "api_base": "${site.model.url}" } },
  "channels": { "slack": { "enabled": false, "base_url": "${base_url}", "allow_from": ["U1"] } }
}`;
    writeTo(site.configPath, old);
    writeTo(join(site.home, ".security.yml"), `# mine\nchannels:\n  slack:\n    bot_token: ${bot_token}\n`);
    site.write("AGENTS.md", "Mine.");
    site.write("SOUL.md", "Mine.");

    async function walk(agreement) {
      site.model.queue.push({ status: 503 }, { status: 503 });
      const person = atTerminal(site, ["onboard"]);
      await person.choose("Where will you chat", "Slack");
      await person.answer("App token", app_token);
      await person.choose("What now?", "Check once more");
      await person.choose("What now?", "Go on with it as it is");
      await person.answer("In groups");
      await person.sees("after 30 days");
      person.press("n");
      await person.sees("Write this?");
      person.press(agreement);
      expect((await person.exited).code).toBe(0);
    }
    await walk("n");
    expect(textOf(site, "config.json")).toBe(old);
    expect(readdirSync(site.workspace)).toEqual(["AGENTS.md", "SOUL.md"]);

    await walk("y");
    const { config, warnings } = await loadConfig({ PICOCLAW_HOME: site.home });
    expect(warnings).toEqual([]);
    expect(config).toMatchObject({
      agents: { defaults: { model_name: "small", tool_feedback: { enabled: false } } },
      channels: [{ allow_from: ["U1"], group_trigger: { mention_only: true }, settings: { bot_token, app_token } }],
    });
    expect(textOf(site, "config.json")).toContain(old.slice(0, old.indexOf('"channels"')));
    expect(textOf(site, ".security.yml")).toContain("# mine");
    expect(readdirSync(site.workspace)).toEqual(["AGENTS.md", "HEARTBEAT.md", "SOUL.md", "USER.md", "memory"]);
    expect(site.read("SOUL.md")).toBe("Mine.");
  });

  test("a default model whose key is refused gains another", async ({ site }) => {
    site.configure({ model: { api_keys: ["your-key-here"] }, debug: { trace_retention_days: 0 } });
    const before = textOf(site, "config.json");
    site.model.queue.push({ status: 401 });
    const person = atTerminal(site, ["onboard"]);
    await person.choose("Where will you chat", "None for now");
    await person.choose("What now?", "Enter another key");
    await person.answer("API key", API_KEY);
    await person.answer("Write this?");
    expect((await person.exited).code).toBe(0);
    expect(textOf(site, "config.json")).toBe(before);
    expect((await loadConfig({ PICOCLAW_HOME: site.home })).config.model_list[0].api_keys).toEqual([API_KEY]);
  });

  test("secrets from the environment are checked and not saved", async ({ site }) => {
    const person = atTerminal(site, ["onboard"], {
      ...localBot(site),
      PICOCLAW_CHANNELS_TELEGRAM_TOKEN: site.telegram.settings.token,
      ...{ OPENAI_API_KEY: API_KEY, OPENAI_BASE_URL: site.model.url },
    });
    await person.choose("Where will you chat", "Telegram");
    await person.answer("Who may use it?");
    await person.choose("Who provides the model?", "openai");
    for (const question of ["The model's id", "Show each tool call", "In groups", "after 30 days", "Write this?"])
      await person.answer(question);
    expect(await person.exited).toMatchObject({ code: 0, stdout: containing("picoclaw pairing approve") });
    expect(site.model.requests).toMatchObject([{ headers: { authorization: `Bearer ${API_KEY}` } }]);
    expect(readdirSync(site.home)).toEqual(["config.json", "workspace"]);
    expect(textOf(site, "config.json")).not.toMatch(/token|key/);
  });

  test.for([
    ["Ctrl+C", (person) => person.press("\x03")],
    ["Ctrl+D", (person) => person.press("\x04")],
    ["the end of input", (person) => person.child.stdin.end()],
  ])("%s at a question writes nothing", async ([, leave], { site }) => {
    const person = atTerminal(site, ["onboard"], localBot(site));
    await person.choose("Where will you chat", "Telegram");
    await person.answer("Bot token", site.telegram.settings.token);
    await person.sees("Who may use it?");
    leave(person);
    expect(await person.exited).toMatchObject({ code: 1, stderr: "Error: Cancelled. Nothing was written.\n" });
    expect(existsSync(site.home)).toBe(false);
  });

  test("an interrupt during a check writes nothing", async ({ site }) => {
    site.model.queue.push(says("Late.", latch()));
    const person = atTerminal(site, ["onboard"]);
    await person.choose("Where will you chat", "None for now");
    await enterModel(person, site, API_KEY);
    await eventually(() => expect(site.model.requests).toHaveLength(1));
    expect((await person.kill("SIGINT")).code).toBe("SIGINT");
    expect(existsSync(site.home)).toBe(false);
  });

  test("without a terminal it writes defaults and templates, saves no secret, and says what is missing", async ({
    site,
  }) => {
    const env = {
      PICOCLAW_CHANNELS_TELEGRAM_TOKEN: site.telegram.settings.token,
      PICOCLAW_CHANNELS_TELEGRAM_ALLOW_FROM: "1，2",
      PICOCLAW_AGENTS_DEFAULTS_MODEL_NAME: "openai/small",
    };
    // Its input stays open, as under a service manager.
    const first = await site.spawn(["onboard"], { env: { ...env, ...localBot(site) } }).exited;
    expect(first).toMatchObject({ code: 0, stdout: expect.stringMatching(/Missing:\n.*OPENAI_API_KEY.*\nNext:/) });
    const saved = textOf(site, "config.json");
    expect(JSON.parse(saved)).toEqual({
      version: 3,
      agents: { defaults: { model_name: "openai/small", tool_feedback: { enabled: true } } },
      channel_list: { telegram: { enabled: true, allow_from: ["1", "2"], group_trigger: { mention_only: true } } },
      debug: { trace_retention_days: 30 },
    });
    expect(readdirSync(site.home)).toEqual(["config.json", "workspace"]);
    expect(readdirSync(site.workspace)).toEqual(["AGENT.md", "HEARTBEAT.md", "SOUL.md", "USER.md", "memory"]);
    expect(site.telegram.requests).toEqual([]);

    site.write("memory/MEMORY.md", "Mine.");
    expect((await site.run(["onboard"])).stdout).toContain("channel_list.telegram.settings.token is not set");
    expect([textOf(site, "config.json"), site.read("memory/MEMORY.md")]).toEqual([saved, "Mine."]);
  });

  test("--enc is refused before anything is written", async ({ site }) => {
    expect(await site.run(["onboard", "--enc"])).toMatchObject({
      code: 1,
      stderr: containing("--enc is not supported"),
    });
    expect(existsSync(site.home)).toBe(false);
  });
});
