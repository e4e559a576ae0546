import { chmodSync, existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { describe, expect } from "vitest";
import { LocalDiscord } from "../support/discord.ts";
import { containing, MEMBER, test, writeTo } from "../support/harness.ts";
import { sendJson, serve } from "../support/http.ts";
import { API_KEY, says } from "../support/model.ts";
import { LocalSlack } from "../support/slack.ts";

const FILES_SERVER = resolve("node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");

const mcp = (site) => ({
  enabled: true,
  servers: {
    files: { enabled: true, command: process.execPath, args: [FILES_SERVER, site.folder] },
    dead: { enabled: true, command: join(site.folder, "absent") },
  },
});

async function doctor(site, options) {
  const { code, stdout, stderr } = await site.run(["doctor", "--json"], options);
  const { ok, checks } = JSON.parse(stdout);
  expect([code, stderr]).toEqual([ok ? 0 : 1, ""]);
  const lines = (wanted) =>
    checks
      .filter(({ state }) => state === wanted)
      .map(({ subject, text, remedy = "" }) => `${subject}: ${text} ${remedy}`.trim());
  return { ok, fine: lines("ok"), warned: lines("warn"), failed: lines("fail") };
}

async function everyPlatform(site, settings = {}) {
  const platforms = [site.telegram, await site.add(LocalDiscord), await site.add(LocalSlack)];
  const entries = platforms.map((each) => [
    each.constructor.type,
    site.channelFor(each, {}, settings[each.constructor.type]),
  ]);
  return { platforms, channel_list: Object.fromEntries(entries) };
}

describe.concurrent("picoclaw doctor", () => {
  test("tries every token, and every key of every model in use, and only asks who the bots are", async ({ site }) => {
    const { platforms, channel_list } = await everyPlatform(site);
    const defaults = { model_fallbacks: ["spare", "test__key_1"], routing: { enabled: true, light_model: "light" } };
    site.configure({
      channel_list,
      defaults,
      models: ["spare", "light", "own", "unused"],
      model: { api_keys: [API_KEY, "k2"] },
    });
    site.write("AGENT.md", "---\nmodel: own\n---\n");
    site.model.script = ({ model }) => (model === "light" ? says("", { finish: "length" }) : says("OK"));
    chmodSync(site.configPath, 0o644);
    const { ok, fine, warned } = await doctor(site);
    expect(ok).toBe(true);
    expect(fine.filter((line) => /^channel \w+: The token is that of @\w+/.test(line))).toHaveLength(3);
    expect(fine).toContain(`port: 127.0.0.1:${site.port} is free.`);
    expect(warned).toContain(
      `secrets: ${site.configPath} holds secrets and is open to other users. chmod 600 ${site.configPath}`,
    );
    expect(warned.filter((line) => line.includes("not confined"))).toEqual([containing("sandbox: ")]);
    expect(
      site.model.requests
        .map(({ body }) => body.model)
        .sort()
        .join(),
    ).toBe("light,light,own,own,spare,spare,test,test");
    expect(platforms.map(({ requests }) => requests.length)).toEqual([1, 1, 2]);
  });

  test("names each thing that is broken, with a remedy", async ({ site, onTestFinished }) => {
    const wrong = {
      telegram: { token: "1:wrong-one" },
      discord: { token: "" },
      slack: { app_token: "xapp-wrong-one" },
    };
    const { channel_list } = await everyPlatform(site, wrong);
    const defaults = { workspace: join(site.configPath, "in-a-file"), model_fallbacks: ["groq/x"], max_tokns: 1 };
    site.configure({ channel_list, defaults, tools: { mcp: mcp(site) } });
    site.model.queue.push({ status: 401, body: { error: { message: `Bad key ${API_KEY}` } } });
    writeTo(join(site.home, "data", "picoclaw.db"), "not a database ".repeat(100));
    const squatter = await serve((_, __, response) => sendJson(response, 200, { pid: 1 }), { port: site.port });
    onTestFinished(squatter.close);

    const { failed, warned } = await doctor(site);
    expect(failed.filter((line) => !line.startsWith("mcp files"))).toEqual([
      expect.stringMatching(/^channel telegram: Telegram rejected the bot token.*@BotFather/),
      expect.stringMatching(/^channel discord: There is no token.*PICOCLAW_CHANNELS_DISCORD_TOKEN/),
      containing("channel slack: Slack rejected the app token"),
      containing("model test: HTTP 401: Bad key [FILTERED] Check the key"),
      expect.stringMatching(/^model groq\/x: .*GROQ_API_KEY/),
      expect.stringMatching(/^mcp dead: .*tools\.mcp\.servers\.dead/),
      containing(`workspace: Cannot write in ${site.configPath} (ENOTDIR)`),
      containing("store: Cannot open the store"),
      containing("the port is in use. Change gateway.host or gateway.port."),
    ]);
    expect(warned).toContainEqual(containing("Did you mean max_tokens?"));
  });

  test("knows this home's gateway, and leaves its polling alone", async ({ site }) => {
    chmodSync(site.configure().configPath, 0o600);
    const gateway = await site.gateway();
    const { code, stdout } = await site.run(["doctor"]);
    expect(code).toBe(0);
    expect(stdout).toMatch(new RegExp(`✓ port +This home's gateway is running on .*pid ${gateway.child.pid}`));
    expect(stdout).toMatch(/✓ secrets .* is private\.\n\nNothing is broken/);
    site.telegram.say(MEMBER, "Hi");
    await site.sees(MEMBER, "Hello.");
    expect(gateway.stdout).not.toContain("conflict");
    expect(site.telegram.calls.filter(({ method }) => method === "deleteWebhook")).toHaveLength(1);
  });

  test("a config that does not load, or has no model, is a finding too", async ({ site }) => {
    expect((await doctor(site)).failed).toEqual([containing("model: No default model is set. Run picoclaw onboard")]);
    site.configure({ defaults: { max_tokens: "many", temperature: 9 } });
    expect((await doctor(site)).failed).toEqual([
      containing('config: agents.defaults.max_tokens: "many"'),
      containing("config: agents.defaults.temperature: 9"),
    ]);
  });
});

test("config show warns of any model in use that cannot be used, whatever the log level", async ({ site }) => {
  site.configure({ defaults: { model_fallbacks: ["groq/x"] }, gateway: { log_level: "fatal" } });
  expect(await site.run(["config", "show"])).toMatchObject({ code: 0, stderr: containing("GROQ_API_KEY") });
});

describe.concurrent("picoclaw status", () => {
  test("reports what is configured, and contacts no platform or model", async ({ site }) => {
    const agents = {
      defaults: { model_name: "test", model_fallbacks: ["groq/x"] },
      list: [{ id: "main" }, { id: "help", model: "ollama/y" }],
    };
    site.configure({ agents, tools: { mcp: mcp(site) } }).write("a", "");
    expect(JSON.parse((await site.run(["status", "--json"])).stdout)).toMatchObject({
      path: site.configPath,
      agents: [
        { id: "main", default: true, model: "test", workspace: site.workspace, workspaceExists: true },
        { id: "help", model: "ollama/y", workspace: `${site.workspace}-help`, workspaceExists: false },
      ],
      models: [
        { name: "test", roles: ["default"], provider: "openai", keys: 1 },
        { name: "groq/x", roles: ["fallback", "fallback of help"], keys: 0, error: containing("GROQ_API_KEY") },
        { name: "ollama/y", roles: ["agent help"], keys: 0 },
      ],
      channels: [{ name: "telegram", missing: [], allowFrom: ["1", "2", "3"] }],
      commands: { confined: false },
      search: { engine: "duckduckgo" },
      mcp: [
        { name: "files", tools: expect.any(Number) },
        { name: "dead", error: expect.any(String) },
      ],
    });
    const { code, stdout } = await site.run(["s"]);
    expect(code).toBe(0);
    expect(stdout).toMatch(/^Models +test \(default\): openai\/test, 1 key$/m);
    expect(stdout).toMatch(/^Commands +Commands are not confined/m);
    expect(stdout).toMatch(/^MCP +files: up, \d+ tools\n +dead: down\./m);
    expect([site.telegram.requests, site.model.requests]).toEqual([[], []]);
  });

  test("with no config, says so and makes nothing", async ({ site }) => {
    expect(await site.run(["status"])).toMatchObject({ code: 0, stdout: containing(`${site.configPath} (not found`) });
    expect(existsSync(site.home)).toBe(false);
  });
});
