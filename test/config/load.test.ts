import { createCipheriv, createHash, createHmac, hkdfSync, randomBytes } from "node:crypto";
import { symlinkSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { expect } from "vitest";
import { loadConfig } from "../../src/config/load.ts";
import { containing, test, writeTo } from "../support/harness.ts";

function load(folder, file, { env, security, flags } = {}) {
  const asIs = typeof file === "string" || Buffer.isBuffer(file);
  if (file !== undefined) writeTo(join(folder, "config.json"), asIs ? file : JSON.stringify(file));
  if (security) writeTo(join(folder, ".security.yml"), security);
  return loadConfig({ PICOCLAW_HOME: folder, ...env }, flags);
}

const bot = (entry) => ({ channel_list: { telegram: { enabled: true, ...entry } } });
const FEEDBACK = "PICOCLAW_AGENTS_DEFAULTS_TOOL_FEEDBACK_ENABLED";

test("config.example.json loads as it stands, with no warning", async ({ folder }) => {
  const { config, warnings } = await load(folder, undefined, {
    env: { PICOCLAW_CONFIG: resolve("config.example.json") },
  });
  expect(warnings).toEqual([]);
  expect(config.agents.defaults).toMatchObject({
    model_name: "gpt",
    workspace: join(homedir(), ".picoclaw", "workspace"),
  });
});

test("with no file, the defaults hold", async ({ folder }) => {
  const { config, found } = await load(folder);
  expect(found).toBe(false);
  expect(config).toMatchObject({
    agents: {
      defaults: {
        max_parallel_turns: 64,
        tool_feedback: { enabled: false, max_args_length: 300, separate_messages: false },
      },
    },
    gateway: { host: "localhost", port: 18790, log_level: "warn", log_format: "text" },
    tools: { approval: "guests" },
    channels: [],
  });
});

test("the file, .security.yml, the environment and flags each beat the one before", async ({ folder }) => {
  const file = { gateway: { host: "from-file" }, ...bot({ settings: { token: "from-file" } }) };
  const security = "channel_list:\n  telegram:\n    settings:\n      token: from-yaml\n";
  const env = { PICOCLAW_CHANNELS_TELEGRAM_TOKEN: "from-env", PICOCLAW_GATEWAY_HOST: "from-env" };
  const flags = [{ source: "--host", values: { gateway: { host: "from-flag" } } }];
  const winners = async (options) => {
    const { config } = await load(folder, file, options);
    return [config.channels[0].settings.token, config.gateway.host];
  };
  expect(await winners()).toEqual(["from-file", "from-file"]);
  expect(await winners({ security })).toEqual(["from-yaml", "from-file"]);
  expect(await winners({ env })).toEqual(["from-env", "from-env"]);
  expect(await winners({ env, flags })).toEqual(["from-env", "from-flag"]);
});

test("a file as people save it reads like a clean one", async ({ folder }) => {
  const saved =
    '\ufeff// mine\r\n{\r\n "_comment": "x", /* b */ "gateway": {"port": "8080", "log_level": "WARNING",},\r\n "agents": {"defaults": {"workspace": "/tmp/café", "max_tokens": null, "tool_feedback": {"enabled": "True", "max_args_length": 0}}},\r\n}\r\n';
  const { config, warnings } = await load(folder, saved);
  expect(warnings).toEqual([]);
  expect(config.gateway).toMatchObject({ port: 8080, log_level: "warn" });
  expect(config.agents.defaults).toMatchObject({
    workspace: "/tmp/café",
    max_tokens: 32768,
    tool_feedback: { enabled: true, max_args_length: 300 },
  });
  expect((await load(folder, "\n")).config.gateway.port).toBe(18790);
});

test("a file in another encoding, or that is no object, is refused by name", async ({ folder }) => {
  await expect(load(folder, Buffer.from("\ufeff{}", "utf16le"))).rejects.toThrow("config.json is not UTF-8 text");
  await expect(load(folder, "[]")).rejects.toThrow("config.json must hold an object");
  await expect(load(folder, {}, { security: "a: [secret\nb" })).rejects.toThrow(
    /^\S+\.security\.yml is not valid YAML: [a-z ]+ at line 2\.$/,
  );
});

test("ids too long for a double keep all their digits", async ({ folder }) => {
  const file = '{"channel_list": {"telegram": {"enabled": true, "allow_from": [900000000000000001, 12, "@x"]}}}';
  expect((await load(folder, file)).config.channels[0].allow_from).toEqual(["900000000000000001", "12", "@x"]);
  const security = "channel_list: {telegram: {allow_from: 900000000000000003}}";
  expect((await load(folder, file, { security })).config.channels[0].allow_from).toEqual(["900000000000000003"]);
});

test("booleans from the environment are strict, and an empty variable is unset", async ({ folder }) => {
  const read = async (value, file = {}) =>
    (await load(folder, file, { env: { [FEEDBACK]: value } })).config.agents.defaults.tool_feedback.enabled;
  const on = { agents: { defaults: { tool_feedback: { enabled: true } } } };
  for (const word of ["true", "T", "1", "Yes", "ON"]) expect(await read(word)).toBe(true);
  for (const word of ["FALSE", "f", "0", "no", "Off"]) expect(await read(word, on)).toBe(false);
  expect(await read("", on)).toBe(true);
  await expect(read("maybe")).rejects.toThrow(
    `agents.defaults.tool_feedback.enabled: "maybe" (from ${FEEDBACK}) is not allowed. Expected true or false`,
  );
});

test("every wrong value is named with its key, its source and what is allowed", async ({ folder }) => {
  const file = {
    gateway: { port: { "a.b": 1 } },
    tools: { approval: "all", exec: "off", allow_read_paths: ["("] },
    model_list: [{ model_name: "a", api_base: "localhost:11434", api_keys: ["secret with spaces"] }],
    channel_list: { telegarm: {}, telegram: { rate_limit: { overall: -1 } } },
  };
  const from = `(from ${join(folder, "config.json")})`;
  const error = await load(folder, file, { env: { PICOCLAW_AGENTS_DEFAULTS_MAX_TOKENS: "12abc" } }).catch(
    (thrown) => thrown,
  );
  expect(error.message.split("\n  ").slice(1).sort()).toEqual([
    containing(
      'agents.defaults.max_tokens: "12abc" (from PICOCLAW_AGENTS_DEFAULTS_MAX_TOKENS) is not allowed. Expected a whole number',
    ),
    `channel_list.telegarm.type: "telegarm" ${from} is not allowed. Expected one of telegram, discord, slack, pico. Did you mean telegram?`,
    `channel_list.telegram.rate_limit.overall: -1 ${from} is not allowed. Expected a number from 0.`,
    `gateway.port: {"a.b":1} ${from} is not allowed. Expected a whole number from 1 to 65535.`,
    `model_list[0].api_base: "localhost:11434" ${from} is not allowed. Expected an http or https URL.`,
    `model_list[0].api_keys: the value ${from} is not allowed. Expected a list of keys.`,
    containing("model_list[0].model: missing"),
    `tools.allow_read_paths: ["("] ${from} is not allowed. Expected a list of regular expressions in JavaScript's syntax.`,
    `tools.approval: "all" ${from} is not allowed. Expected one of guests, everyone, nobody.`,
    `tools.exec: the value ${from} is not allowed. Expected an object.`,
  ]);
});

test("an unknown key or variable warns and suggests the nearest", async ({ folder }) => {
  const file =
    '{"agents": {"defaults": {"tool_feedbak": {}}}, "channel_list": {"telegram": {"token": "x"}}, "constructor": {"a": 1}}';
  const { warnings } = await load(folder, file, { env: { PICOCLAW_GATEWAY_PROT: "1" } });
  expect(warnings).toEqual([
    expect.stringMatching(/^Unknown key agents\.defaults\.tool_feedbak in .* Did you mean tool_feedback\?$/),
    containing("Unknown key constructor"),
    containing("Did you mean channel_list.telegram.settings.token?"),
    "Unknown variable PICOCLAW_GATEWAY_PROT is ignored. Did you mean PICOCLAW_GATEWAY_PORT?",
  ]);
});

test("features that we lack get one warning, and only if they are switched on", async ({ folder }) => {
  const file = {
    evolution: { enabled: true },
    devices: { enabled: false, monitor_usb: true },
    tools: { mcp: { enabled: false }, i2c: { enabled: true } },
    channel_list: { irc: { enabled: true }, qq: { enabled: false } },
  };
  const { warnings } = await load(folder, file, {
    env: { PICOCLAW_CHANNELS_MATRIX_TOKEN: "x", PICOCLAW_TOOLS_SPI_ENABLED: "0" },
  });
  expect(warnings).toEqual([
    "Not supported by this version, and so ignored: evolution, tools.i2c, channel_list.irc, PICOCLAW_CHANNELS_MATRIX_TOKEN.",
  ]);
});

test("what it would be unsafe to ignore is refused", async ({ folder }) => {
  await expect(load(folder, { version: 4 })).rejects.toThrow("unsupported config version: 4");
  const same = { type: "telegram", enabled: true, settings: { token: "1:a" } };
  await expect(load(folder, { channel_list: { a: same, b: same } })).rejects.toThrow("channel_list.a has the same one");
});

test("PERSIST_PROMPT_BODIES beats the file, yields to the long name, and is read like any boolean", async ({
  folder,
}) => {
  const LONG = "PICOCLAW_DEBUG_PERSIST_PROMPT_BODIES";
  const read = async (inFile, env) => {
    const { effective } = await load(folder, { debug: { persist_prompt_bodies: inFile } }, { env });
    const { value, source } = effective.find(({ key }) => key === "debug.persist_prompt_bodies");
    return [value, source];
  };
  for (const word of ["false", "F", "0", "No", " off "])
    expect(await read(true, { PERSIST_PROMPT_BODIES: word })).toEqual([false, "PERSIST_PROMPT_BODIES"]);
  expect(await read(false, { PERSIST_PROMPT_BODIES: "" })).toEqual([false, join(folder, "config.json")]);
  expect(await read(false, { PERSIST_PROMPT_BODIES: "no", [LONG]: "yes" })).toEqual([true, LONG]);
  await expect(read(true, { PERSIST_PROMPT_BODIES: "never" })).rejects.toThrow(
    'debug.persist_prompt_bodies: "never" (from PERSIST_PROMPT_BODIES) is not allowed',
  );
});

test("a token in the environment enables its channel unless the file disables it", async ({ folder }) => {
  const env = { PICOCLAW_CHANNELS_TELEGRAM_TOKEN: "1:a", PICOCLAW_CHANNELS_TELEGRAM_ALLOW_FROM: " 1, 2，@x," };
  expect((await load(folder, undefined, { env })).config.channels).toMatchObject([
    { name: "telegram", allow_from: ["1", "2", "@x"] },
  ]);
  expect((await load(folder, { channel_list: { work: { type: "telegram" } } }, { env })).config.channels).toMatchObject(
    [{ name: "work" }],
  );
  expect((await load(folder, bot({ enabled: false }), { env })).config.channels).toEqual([]);
});

test(".security.yml gives keys by name and number, and every key in either file is a secret", async ({ folder }) => {
  const entry = (model_name) => ({ model_name, model: "m", api_keys: ["key-from-json"] });
  const file = { model_list: [entry("a"), entry("a"), entry("b"), { ...entry("c"), api_keys: "[NOT_HERE]" }] };
  const security =
    "model_list:\n  a:1: {api_keys: [second]}\n  a: {api_keys: [any]}\n  b:0: {}\nweb:\n  brave: {api_keys: [brave-key]}\n";
  const { config, secrets } = await load(folder, file, { security });
  expect(config.model_list.map(({ api_keys }) => api_keys)).toEqual([["any"], ["second"], [], []]);
  expect(secrets).toEqual(expect.arrayContaining(["key-from-json", "second", "brave-key"]));
});

test("a version 2 file is read in its own shape", async ({ folder }) => {
  const file = {
    version: 2,
    agents: { defaults: { model: "a" } },
    model_list: [{ model_name: "a", model: "m", api_key: "one", api_keys: ["two"] }],
    channels: { telegram: { enabled: true, allow_from: [5] } },
  };
  const { config, warnings } = await load(folder, file, { security: "channels: {telegram: {token: '1:a'}}" });
  expect(warnings).toEqual([]);
  expect(config).toMatchObject({
    agents: { defaults: { model_name: "a" } },
    model_list: [{ api_keys: ["one", "two"] }],
    channels: [{ allow_from: ["5"], settings: { token: "1:a" } }],
  });
});

test("file:// secrets come from the config's folder and nowhere else", async ({ folder }) => {
  const home = join(folder, "home");
  writeTo(join(home, "bot.key"), "\ufeff1:from-a-file\r\n");
  writeTo(join(folder, "outside"), "1:outside");
  symlinkSync(join(folder, "outside"), join(home, "link"));
  const { config, secrets } = await load(home, bot({ settings: { token: "file://bot.key" } }));
  expect(config.channels[0].settings.token).toBe("1:from-a-file");
  expect(secrets).toContain("1:from-a-file");
  await expect(load(home, bot({ settings: { token: "file://link" } }))).rejects.toThrow(
    "settings.token: file://link is outside",
  );
});

test("enc:// secrets open with the passphrase and the key file", async ({ folder }) => {
  writeTo(join(folder, "ssh.key"), "key file");
  const [salt, nonce] = [randomBytes(16), randomBytes(12)];
  const material = createHmac("sha256", createHash("sha256").update("key file").digest())
    .update("open sesame")
    .digest();
  const cipher = createCipheriv(
    "aes-256-gcm",
    Buffer.from(hkdfSync("sha256", material, salt, "picoclaw-credential-v1", 32)),
    nonce,
  );
  const sealed = Buffer.concat([salt, nonce, cipher.update("1:sealed"), cipher.final(), cipher.getAuthTag()]);
  const file = bot({ settings: { token: `enc://${sealed.toString("base64")}` } });
  const opened = (passphrase) =>
    load(folder, file, {
      env: { PICOCLAW_KEY_PASSPHRASE: passphrase, PICOCLAW_SSH_KEY_PATH: join(folder, "ssh.key") },
    });

  expect((await opened("open sesame")).config.channels[0].settings.token).toBe("1:sealed");
  await expect(opened("wrong")).rejects.toThrow("does not open with this passphrase");
  await expect(opened("")).rejects.toThrow("needs PICOCLAW_KEY_PASSPHRASE");
});

test("nothing in .security.yml is dropped without a word, and no typo shows its secret", async ({ folder }) => {
  const file = { model_list: [{ model_name: "gpt", model: "m" }] };
  const security =
    "chanel_list: {}\nmodel_list: {'gtp:0': {}}\nchannel_list: {telegarm: {}, telegram: {settings: {token:1:abcdef}}}";
  expect((await load(folder, file, { security })).warnings).toEqual([
    expect.stringMatching(/^Unknown key chanel_list .* Did you mean channel_list\?$/),
    expect.stringMatching(/^Unknown key model_list\.gtp:0 .* Did you mean gpt:0\?$/),
    expect.stringMatching(/^Unknown key channel_list\.telegarm .* Did you mean telegram\?$/),
    containing("Unknown key channel_list.telegram.settings.token:... in"),
  ]);
  await expect(load(folder, {}, { security: "a: *abcdef" })).rejects.toThrow(
    /yml is not valid YAML: a value that starts with \* needs quotes\.$/,
  );
});

test("a key that stands twice, or a variable under its key's name, warns", async ({ folder }) => {
  const file = '{"_": 1, "_": 2, "tools": {"exec": {"enabled": false}, "exec": {}}}';
  expect((await load(folder, file, { env: { PICOCLAW_GATEWAY_LOG_LEVEL: "info" } })).warnings).toEqual([
    containing("tools.exec stands more than once"),
    containing("Did you mean PICOCLAW_LOG_LEVEL?"),
  ]);
});

test.for([
  ["PICOCLAW_TOOLS_EXEC_CUSTOM_DENY_PATTERNS", "rm[[:space:]]+-r", "JavaScript's syntax"],
  ["PICOCLAW_TOOLS_EXEC_CUSTOM_DENY_PATTERNS", "\\Arm", "JavaScript's syntax"],
  ["PICOCLAW_CHANNELS_TELEGRAM_ALLOW_FROM", '["123","456"]', "ids and @names"],
  ["PICOCLAW_CHANNELS_TELEGRAM_ALLOW_FROM", '"123"', "ids and @names"],
  ["PICOCLAW_TOOLS_WEB_PRIVATE_HOST_WHITELIST", "localhost:3000", "host names"],
  ["PICOCLAW_TOOLS_WEB_PRIVATE_HOST_WHITELIST", "10.0.0.0/33", "host names"],
  ["PICOCLAW_TOOLS_WEB_PROXY", "bob:hunter2@proxy:3128", "tools.web.proxy: the value (from"],
  ["PICOCLAW_CHANNELS_TELEGRAM_TOKEN", "file://absent", "file://absent does not exist"],
])("%s=%s could never work, and is refused", async ([name, value, message], { folder }) => {
  await expect(load(folder, {}, { env: { [name]: value } })).rejects.toThrow(message);
});

test("an entry for a provider with no URL does not keep the others from loading", async ({ folder }) => {
  const { config } = await load(folder, {
    model_list: [{ model_name: "b", model: "bedrock/x", api_base: "us-east-1" }],
  });
  expect(config.model_list).toMatchObject([{ api_base: "us-east-1" }]);
});

test.for([
  [{ provider: "claude", model_name: "sonnet" }, ["anthropic", "groq"], "anthropic"],
  [{ model: "groq/llama" }, ["openai", "groq"], "groq"],
  [{ model: "gpt-4o" }, ["groq", "openai"], "openai"],
  [{ model: "anthropic/sonnet" }, ["openrouter"], "openrouter"],
])("version 0: %j finds its provider among %j", async ([defaults, names, provider], { folder }) => {
  const providers = {
    vllm: { api_key: "" },
    ...Object.fromEntries(names.map((name) => [name, { api_key: `${name}-key` }])),
  };
  const { config } = await load(folder, { agents: { defaults }, providers });
  expect(config.model_list.filter(({ model_name }) => model_name === config.agents.defaults.model_name)).toMatchObject([
    { provider, api_keys: [`${provider}-key`] },
  ]);
});

test("version 0: a model that could be any provider's is not guessed at", async ({ folder }) => {
  const providers = { groq: { api_key: "a" }, vllm: { api_base: "http://box/v1" } };
  await expect(load(folder, { agents: { defaults: { model: "llama" } }, providers })).rejects.toThrow(
    "set agents.defaults.provider to the one of groq, vllm",
  );
});

test("version 0: a local model is not given to the one vendor that has a key", async ({ folder }) => {
  const file = {
    agents: { defaults: { model: "ollama/llama3" } },
    providers: { ollama: {}, openai: { api_key: "a" } },
  };
  expect((await load(folder, file)).config.model_list).toMatchObject([
    { model_name: "ollama/llama3", provider: "ollama", model: "llama3", api_keys: [] },
    { model_name: "openai" },
  ]);
});

test("of headers and URL parameters, only credentials are secrets", async ({ folder }) => {
  const custom_headers = {
    "Team-Auth": "by-its-name",
    "X-Odd": "by-its-look-0123456789",
    "X-Env": "production",
    "X-Beta": "long-context-2026-01-01",
  };
  const entry = {
    model_name: "a",
    model: "m",
    api_base: "http://box/v1?author=somebody&api-key=in-the-url",
    custom_headers,
  };
  expect(new Set((await load(folder, { model_list: [entry] })).secrets.filter(Boolean))).toEqual(
    new Set(["by-its-name", "by-its-look-0123456789", "in-the-url"]),
  );
});

test("a comment key among the channels is no channel", async ({ folder }) => {
  expect(await load(folder, { channel_list: { _note: "a", $comment: "b" } })).toMatchObject({
    warnings: [],
    config: { channels: [] },
  });
});

test("whatever a file:// reference holds is a secret", async ({ folder }) => {
  writeTo(join(folder, "licence.txt"), "plain-dummy-words");
  const { secrets } = await load(folder, {
    tools: { mcp: { servers: { s: { env: { LICENCE: "file://licence.txt" } } } } },
  });
  expect(secrets).toContain("plain-dummy-words");
});
