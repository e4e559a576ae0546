import { join } from "node:path";
import { describe, expect } from "vitest";
import { loadConfig } from "../../src/config/load.ts";
import { endpointsOf } from "../../src/models/catalogue.ts";
import { containing, test, writeTo } from "../support/harness.ts";

function load(folder, file, { env, security, flags } = {}) {
  writeTo(join(folder, "config.json"), JSON.stringify(file));
  writeTo(join(folder, ".security.yml"), security ?? "");
  return loadConfig({ PICOCLAW_HOME: folder, ...env }, flags);
}

/** Whom a name would ask, for what, and with which key. */
function route({ config, env }, name = config.agents.defaults.model_name) {
  const [{ ref, entry }] = endpointsOf(name, config, env, "test");
  return [ref.provider, ref.id, ...(config.model_list[entry]?.api_keys ?? [])].join(" ");
}

describe("version 0", () => {
  const providers = {
    deepseek: { api_key: "deep-key", api_base: "" },
    openrouter: { api_key: "router-key", request_timeout: 90 },
    openai: { api_key: "open-key", web_search: true },
    ollama: { api_key: "", api_base: "" },
  };
  const old = (defaults, more) => ({ agents: { defaults, ...more }, providers });
  const usual = { provider: "deepseek", model: "deepseek-reasoner" };

  test("each provider with a key becomes an entry of its name", async ({ folder }) => {
    const loaded = await load(folder, old(usual));
    expect(loaded.warnings).toEqual([]);
    expect(loaded.config.model_list.map(({ model_name }) => [model_name, route(loaded, model_name)])).toEqual([
      ["deepseek-reasoner", "deepseek deepseek-reasoner deep-key"],
      ["deepseek", "deepseek deepseek-reasoner deep-key"],
      ["openrouter", "openrouter openrouter/auto router-key"],
      ["openai", "openai gpt-5.4 open-key"],
    ]);
    expect(loaded.config.model_list[2].request_timeout).toBe(90);
  });

  test("every model that the file names finds its provider's key", async ({ folder }) => {
    const defaults = { ...usual, model_fallbacks: ["openrouter/meta/x", "ollama/y"], image_model: "deepseek-vl" };
    const loaded = await load(folder, old(defaults, { list: [{ id: "a", model: { fallbacks: ["gpt/z"] } }] }));
    expect(["openrouter/meta/x", "ollama/y", "deepseek-vl", "gpt/z"].map((name) => route(loaded, name))).toEqual([
      "openrouter meta/x router-key",
      "ollama y",
      "deepseek deepseek-vl deep-key",
      "openai z open-key",
    ]);
  });

  test("a router serves the vendors that have no key of their own", async ({ folder }) => {
    const loaded = await load(
      folder,
      old({ provider: "openrouter", model: "openai/a", model_fallbacks: ["mistral/b"] }),
    );
    expect([route(loaded), route(loaded, "mistral/b")]).toEqual([
      "openrouter openai/a router-key",
      "openrouter mistral/b router-key",
    ]);
  });

  test("so does a model that a variable or a flag names", async ({ folder }) => {
    const env = { PICOCLAW_AGENTS_DEFAULTS_MODEL_NAME: "openai/a" };
    const flags = [{ source: "--model", values: { agents: { defaults: { model_name: "openrouter/b" } } } }];
    expect(route(await load(folder, old(usual), { env }))).toBe("openai a open-key");
    expect(route(await load(folder, old(usual), { env, flags }))).toBe("openrouter b router-key");
  });

  test("model_list comes first, and hides only the names that it has", async ({ folder }) => {
    const model_list = [{ model_name: "openai", model: "openai/mine", api_key: "my-key" }];
    const loaded = await load(folder, { ...old({ model: "llama", model_name: "openai" }), model_list });
    expect(loaded.config.model_list.map(({ model_name }) => model_name)).toEqual(["openai", "deepseek", "openrouter"]);
    expect(route(loaded)).toBe("openai mine my-key");
  });
});

test("version 1: the older triggers count beside a blank group_trigger", async ({ folder }) => {
  const blank = { enabled: true, group_trigger: { mention_only: false, prefixes: [] } };
  const channels = { discord: { ...blank, mention_only: true }, telegram: { ...blank, group_trigger_prefix: ["!"] } };
  expect((await load(folder, { version: 1, channels })).config.channels).toMatchObject([
    { group_trigger: { mention_only: true, prefixes: [] } },
    { group_trigger: { mention_only: false, prefixes: ["!"] } },
  ]);
});

test("bindings become rules, the narrowest first, unless there are rules", async ({ folder }) => {
  const bindings = [
    { account_id: "*" },
    { account_id: "T1" },
    { team_id: "T2" },
    { guild_id: 7 },
    { peer: { kind: "direct", id: "5" } },
    { peer: { kind: "group", id: -6 } },
    { peer: { kind: "topic", id: "8" } },
  ].map((match) => ({ agent_id: "Help", match: { channel: "c", ...match } }));
  const list = [{ id: "main" }, { id: "help" }];
  const { config, warnings } = await load(folder, { version: 2, agents: { list }, bindings });
  expect(warnings).toEqual([]);
  expect(config.dispatch.map(({ agent, when }) => ({ agent, ...when }))).toEqual(
    [
      ...[{ sender: "5" }, { chat: "group:-6" }, { topic: "topic:8" }, { space: "guild:7" }],
      ...[{ space: "workspace:T2" }, { account: "T1" }, {}],
    ].map((when) => ({ agent: "help", channel: "c", ...when })),
  );
  const dispatch = { rules: [{ name: "mine", when: { mentioned: "true" } }] };
  expect((await load(folder, { agents: { list, dispatch }, bindings })).config.dispatch).toMatchObject([
    { name: "mine", agent: "main", when: { mentioned: true } },
  ]);
});

test("agents get normal ids and their own workspaces, the default one first", async ({ folder }) => {
  const list = [
    { id: "Help Desk", model: "small" },
    { id: "boss", default: true, model: { primary: "big", fallbacks: [] }, subagents: { allow_agents: "*" } },
    { id: "far", workspace: "/srv/café" },
  ];
  expect((await load(folder, { agents: { list } })).config.agent_list).toMatchObject([
    { id: "boss", workspace: join(folder, "workspace"), model: { fallbacks: [] }, subagents: { allow_agents: ["*"] } },
    { id: "help-desk", workspace: join(folder, "workspace-help-desk"), model: { primary: "small" } },
    { id: "far", workspace: "/srv/café" },
  ]);
  await expect(load(folder, { agents: { list: [{ id: "A" }, { id: "a" }] } })).rejects.toThrow("list[1].id: a (from");
});

test("a rule that can match nothing, or names no agent, warns", async ({ folder }) => {
  const rules = [{ agent: "main", when: {} }, { agent: "mian", when: { channel: "slack" } }, null];
  const { config, warnings } = await load(folder, { agents: { dispatch: { rules } } });
  expect(config.dispatch).toMatchObject([{ agent: "main", when: { channel: "slack" } }]);
  expect(warnings).toEqual([
    containing("rules[0].when is empty"),
    containing("Did you mean main?"),
    containing("rules[2].when is empty"),
  ]);
});

test("an MCP server gets its arguments and variables as they were written", async ({ folder }) => {
  writeTo(join(folder, "key"), "from-a-file");
  const env = { DB: "file:///srv/a.db", PORT: 80, API_TOKEN: "file://key" };
  const servers = { _comment: "x", "a.b": { enabled: "true", command: "x", args: ["", " y", 1], env } };
  const { config, secrets, warnings } = await load(folder, { tools: { mcp: { servers } } });
  expect(warnings).toEqual([]);
  expect(config.mcp_servers).toMatchObject([
    { name: "a.b", enabled: true, args: ["", " y", "1"], env: { ...env, PORT: "80", API_TOKEN: "from-a-file" } },
  ]);
  expect(secrets).toContain("from-a-file");
});

test("search keys come from either file, in either spelling, or from the environment", async ({ folder }) => {
  const web = { brave: { api_key: "one", api_keys: ["one", "two"] }, tavily: { api_key: "[NOT_HERE]" } };
  const keys = async (options) => {
    const { brave, tavily } = (await load(folder, { tools: { web } }, options)).config.tools.web;
    return [brave.api_keys, tavily.api_keys];
  };
  expect(await keys()).toEqual([["one", "two"], []]);
  expect(await keys({ security: "web: {brave: {}, tavily: {api_key: t}}" })).toEqual([["one", "two"], ["t"]]);
  expect(await keys({ env: { PICOCLAW_TOOLS_WEB_BRAVE_API_KEYS: "a,b" } })).toEqual([["a", "b"], []]);
});

test("a key in .security.yml is read as it is spelt, also through a merge", async ({ folder }) => {
  const model_list = ["a", "b", "c"].map((model_name) => ({ model_name, model: "m" }));
  const security = "model_list:\n  a: &a {api_keys: [007, 12e45, 0x1F]}\n  b: {<<: *a}\n  c: {api_key: one}";
  const { config, warnings } = await load(folder, { model_list }, { security });
  expect(warnings).toEqual([]);
  expect(config.model_list.map(({ api_keys }) => api_keys.join())).toEqual(["007,12e45,0x1F", "007,12e45,0x1F", "one"]);
});

test.for(["\r\n", "\r"])(
  ".security.yml with a byte-order mark and lines that end in %j is read",
  async (eol, { folder }) => {
    const security = ["\ufeff# café", "model_list:", "  café:", "    api_keys: [one]", ""].join(eol);
    const { config } = await load(folder, { model_list: [{ model_name: "café", model: "m" }] }, { security });
    expect(config.model_list[0].api_keys).toEqual(["one"]);
  },
);

test("what PicoClaw's onboarding writes gets one warning, of what is really missing", async ({ folder }) => {
  const channel = (type, settings) => ({
    ...{ enabled: false, type, allow_from: null, reasoning_channel_id: "", group_trigger: {}, typing: {} },
    ...{ placeholder: { enabled: false }, settings },
  });
  const hooks = { enabled: true, defaults: { observer_timeout_ms: 500 } };
  const file = {
    version: 3,
    isolation: {},
    session: { dimensions: ["chat"] },
    agents: { defaults: { provider: "", model_name: "", subturn: { max_depth: 0, default_token_budget: 0 } } },
    model_list: [
      { model_name: "gpt", provider: "openai", model: "gpt-5.4", api_keys: "[NOT_HERE]" },
      { model_name: "flash", provider: "antigravity", model: "g", auth_method: "oauth" },
      { model_name: "pilot", provider: "github-copilot", model: "g", api_base: "localhost:4321", auth_method: "oauth" },
    ],
    channel_list: {
      telegram: channel("telegram", { token: "[NOT_HERE]", base_url: "", proxy: "", use_markdown_v2: false }),
      discord: channel("discord", { proxy: "", mention_only: false }),
      pico: channel("pico", { write_timeout: 10 }),
      weixin: channel("weixin", { cdn_base_url: "x" }),
    },
    hooks,
    tools: {
      ...{ allow_read_paths: null, filter_sensitive_data: true, filter_min_length: 8, load_image: { enabled: false } },
      web: { prefer_native: true, format: "plaintext", sogou: { enabled: true }, searxng: { base_url: "" } },
      skills: { enabled: true, registries: { clawhub: { enabled: true } } },
      find_skills: { enabled: true },
      media_cleanup: { enabled: true },
    },
    devices: { enabled: false, monitor_usb: true },
    voice: { echo_transcription: false },
    build_info: { version: "dev" },
  };
  const security =
    "channel_list:\n  telegram:\n    settings: {}\n  weixin: {}\nmodel_list:\n  gpt:0: {}\nweb:\n  brave: {}\nskills:\n  registries: {}\n";
  expect((await load(folder, file, { security })).warnings).toEqual([
    "Not supported by this version, and so ignored: tools.find_skills.",
  ]);
  const guarded = { hooks: { ...hooks, processes: { gate: { enabled: true, command: ["gate"] } } } };
  expect((await load(folder, guarded)).warnings).toEqual([containing("ignored: hooks.")]);
});
