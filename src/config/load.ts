import { dirname, join } from "node:path";
import type { ChannelConfig } from "./channels.ts";
import type { Draft } from "./drafts.ts";
import { checkVariableNames } from "./environment.ts";
import { type Document, expanded, objectAt, readJson, readYaml, valueAt } from "./files.ts";
import { integer } from "./formats.ts";
import { readChannels, readMcpServers, readModels } from "./lists.ts";
import { type EffectiveValue, type Layer, Reader } from "./reader.ts";
import { readAgents, readRules } from "./roster.ts";
import { type Config, ENV_PREFIX, rootSchema } from "./schema.ts";
import { type Env, secretsIn } from "./secrets.ts";
import { switchedOn } from "./setting.ts";
import { CONFIG_VERSION, upgrade } from "./upgrade.ts";

export interface LoadedConfig {
  config: Config;
  home: string;
  /** Where the file was looked for. */
  path: string;
  found: boolean;
  securityPath: string;
  /** Enabled or not, and at least one of each type. */
  allChannels: ChannelConfig[];
  /** The environment, less its empty variables. */
  env: Env;
  effective: EffectiveValue[];
  warnings: string[];
  secrets: string[];
}

/** Going on, as we do past keys that we lack, would misread the file. */
function refuseUnsupported(file: Document, path: string): void {
  const version = integer({ max: CONFIG_VERSION }).read(file.version ?? 0, false);
  if (version === undefined) {
    throw new Error(
      `unsupported config version: ${JSON.stringify(file.version)} in ${path}. Expected 0 to ${CONFIG_VERSION}.`,
    );
  }
}

/** They stand at the top of .security.yml, and under `tools` in the config. */
function searchKeys({ source, values }: Layer): Layer {
  const { brave, tavily, proxy } = objectAt(values, "web");
  return { source, values: upgrade({ tools: { web: { brave, tavily, proxy } } }) };
}

/** PicoClaw switches `hooks` on in every new config. A warning of it should mean that a hook is left out. */
function withoutIdleHooks(file: Document): Document {
  const { enabled: _, defaults: __, ...hooks } = objectAt(file, "hooks");
  return switchedOn(hooks) ? file : { ...file, hooks: undefined };
}

/** Opens nothing, so it also serves the commands that mend a config that does not load. */
export function locateConfig(variables: Env): Pick<LoadedConfig, "env" | "home" | "path" | "securityPath"> {
  const env: Env = Object.fromEntries(Object.entries(variables).filter(([, value]) => value?.trim()));
  const home = expanded(env.PICOCLAW_HOME ?? "~/.picoclaw");
  const path = expanded(env.PICOCLAW_CONFIG ?? join(home, "config.json"));
  return { env, home, path, securityPath: join(dirname(path), ".security.yml") };
}

/** Reads and never writes. Throws one error that lists every wrong value. `drafts` stand in for their files. */
export async function loadConfig(
  variables: Env,
  flags: readonly Layer[] = [],
  drafts: readonly Draft[] = [],
): Promise<LoadedConfig> {
  const { env, home, path, securityPath } = locateConfig(variables);
  const draftOf = (file: string): string | undefined => drafts.find((draft) => draft.path === file)?.text;
  const [{ document: json, duplicates }, yaml] = await Promise.all([
    readJson(path, draftOf(path)),
    readYaml(securityPath, draftOf(securityPath)),
  ]);
  refuseUnsupported(json ?? {}, path);

  const flagged = flags.map(({ values }) => valueAt(values, "agents.defaults.model_name")).findLast(Boolean);
  const chosen = flagged ? String(flagged) : env.PICOCLAW_AGENTS_DEFAULTS_MODEL_NAME;
  const file = { source: path, values: upgrade(withoutIdleHooks(json ?? {}), chosen) };
  const security = { source: securityPath, values: upgrade(yaml ?? {}) };
  const reader = new Reader(env, dirname(path));
  reader.warnings.push(...duplicates.map((key) => `${key} stands more than once in ${path}. Only the last counts.`));
  reader.expectKeys(security, "", ["model_list", "channel_list", "web", "mcp", "skills"]);
  const plainVariables = {
    source: "PERSIST_PROMPT_BODIES",
    values: { debug: { persist_prompt_bodies: env.PERSIST_PROMPT_BODIES } },
  };
  const { agents, gateway, tools, heartbeat, session, voice, debug, bus, store } = reader.read(rootSchema, {
    at: "",
    envPrefix: ENV_PREFIX,
    files: [file, searchKeys(security), plainVariables],
    flags,
  });
  agents.defaults.workspace = expanded(agents.defaults.workspace || join(home, "workspace"));
  const agent_list = readAgents(reader, file, agents.defaults.workspace);
  const dispatch = readRules(reader, file, agent_list);
  const model_list = readModels(reader, file, security);
  const allChannels = readChannels(reader, file, security);
  const config = {
    ...{ agents, gateway, tools, heartbeat, session, voice, debug, bus, store, agent_list },
    dispatch,
    model_list,
    channels: allChannels.filter(({ enabled }) => enabled),
    mcp_servers: readMcpServers(reader, file, security),
  };
  if (reader.errors.length === 0 && bus.redis_url && !store.url)
    reader.errors.push("bus.redis_url is set without store.url. A cluster's processes must share a Postgres too.");
  if (reader.errors.length > 0) throw new Error(["The configuration is not valid:", ...reader.errors].join("\n  "));

  const effective = reader.effective.map((entry) =>
    entry.key === "agents.defaults.workspace" ? { ...entry, value: agents.defaults.workspace } : entry,
  );

  checkVariableNames(reader);
  const { warnings, lacking } = reader;
  if (!json && env.PICOCLAW_CONFIG) warnings.push(`PICOCLAW_CONFIG names ${path}, which does not exist.`);
  if (lacking.size > 0) warnings.push(`Not supported by this version, and so ignored: ${[...lacking].join(", ")}.`);

  const ours = Object.fromEntries(Object.entries(env).filter(([name]) => name.startsWith(ENV_PREFIX)));
  return {
    config,
    home,
    path,
    found: Boolean(json),
    securityPath,
    allChannels,
    env,
    effective,
    warnings,
    secrets: [...new Set([...secretsIn([json, yaml, ours, config, allChannels]), ...reader.secrets])],
  };
}
