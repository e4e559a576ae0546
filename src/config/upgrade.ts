import { isObject } from "../run/messages.ts";
import { type Document, objectAt, valueAt } from "./files.ts";

export const CONFIG_VERSION = 3;

const COMMON_CHANNEL_KEYS = new Set([
  ...["enabled", "type", "allow_from", "rate_limit", "reasoning_channel_id", "group_trigger", "typing", "placeholder"],
]);

/** Before version 3, a channel's own settings stood beside the common ones. */
function upgradeChannel(entry: unknown): unknown {
  if (!isObject(entry) || "settings" in entry) return entry;
  const { mention_only, group_trigger_prefix, ...rest } = entry;
  const fields = Object.entries(rest);
  return {
    group_trigger: { mention_only, prefixes: group_trigger_prefix },
    ...Object.fromEntries(fields.filter(([key]) => COMMON_CHANNEL_KEYS.has(key))),
    settings: Object.fromEntries(fields.filter(([key]) => !COMMON_CHANNEL_KEYS.has(key))),
  };
}

function withKeyList(entry: unknown): unknown {
  if (!isObject(entry)) return entry;
  const { api_key, ...rest } = entry;
  return api_key ? { ...rest, api_keys: [api_key, rest.api_keys ?? []].flat() } : rest;
}

const PROVIDER_ALIASES = new Map(
  Object.entries({
    gpt: "openai",
    claude: "anthropic",
    glm: "zhipu",
    google: "gemini",
    kimi: "moonshot",
    doubao: "volcengine",
    copilot: "github_copilot",
    tongyi: "qwen",
  }),
);

const unaliased = (name: string): string => PROVIDER_ALIASES.get(name.toLowerCase()) ?? name.toLowerCase();

/** Version 0 had a map of providers, and named its one model in the defaults. */
function modelOfProviders(providers: Document, defaults: Document): unknown[] {
  const model = defaults.model_name || defaults.model;
  const filled = Object.keys(providers).filter((name) =>
    ["api_key", "api_base"].some((key) => objectAt(providers, name)[key]),
  );
  if (typeof model !== "string" || !model || filled.length === 0) return [];
  const wanted = unaliased(String(defaults.provider || model.split(/[/-]/, 1)[0]));
  const name = filled.find((each) => unaliased(each) === wanted);
  const entry = (provider: string): Document => ({
    ...objectAt(providers, provider),
    model_name: model,
    provider,
    model: model.startsWith(`${provider}/`) ? model.slice(provider.length + 1) : model,
  });
  if (name) return [entry(name)];
  // A prefix names the company to ask, and only a router stands in for others.
  if (defaults.provider || (model.includes("/") && filled.join() !== "openrouter")) return [];
  // A guess between several could send the chats, or a key, to the wrong company.
  const [only = "", ...others] = filled;
  if (others.length > 0)
    throw new Error(
      `In the config file, set agents.defaults.provider to the one of ${filled.join(", ")} that serves ${model}.`,
    );
  return [entry(only)];
}

function ruleOf(binding: unknown, index: number): { rule: Document; rank: number } {
  const { channel, account_id: account, guild_id: guild, team_id: team } = objectAt(binding, "match");
  const { kind, id } = objectAt(binding, "match.peer");
  const peer = kind === "direct" ? { sender: id } : { [kind === "topic" ? "topic" : "chat"]: `${kind}:${id}` };
  const space = guild ? `guild:${guild}` : team ? `workspace:${team}` : undefined;
  const when = { channel, account: account === "*" ? undefined : account, space, ...(id ? peer : {}) };
  const rank = [id, guild, team, account !== "*", true].findIndex(Boolean);
  return { rule: { name: `bindings[${index}]`, agent: valueAt(binding, "agent_id"), when }, rank };
}

/** Of `bindings` the narrowest won, and of rules the first does. */
function rulesOf(bindings: readonly unknown[]): Document[] {
  return bindings
    .map(ruleOf)
    .sort((a, b) => a.rank - b.rank)
    .map(({ rule }) => rule);
}

/** Gives a file of any version the present shape, in memory. Goes by shape, since hand-written files have no version. */
export function upgrade(document: Document): Document {
  const { providers, channels, bindings, ...next } = document;
  const oldDefaults = objectAt(document, "agents.defaults");
  const { model, ...defaults } = oldDefaults;
  if (model !== undefined)
    next.agents = {
      ...objectAt(document, "agents"),
      defaults: { ...defaults, model_name: defaults.model_name || model },
    };
  if (isObject(providers)) next.model_list ??= modelOfProviders(providers, oldDefaults);
  if (Array.isArray(next.model_list)) next.model_list = next.model_list.map(withKeyList);
  const web = objectAt(document, "tools.web");
  if (web.brave || web.tavily)
    next.tools = {
      ...objectAt(document, "tools"),
      web: { ...web, brave: withKeyList(web.brave), tavily: withKeyList(web.tavily) },
    };
  if (Array.isArray(bindings) && ![valueAt(document, "agents.dispatch.rules") ?? []].flat().length)
    next.agents = { ...objectAt(next, "agents"), dispatch: { rules: rulesOf(bindings) } };
  if (isObject(channels)) {
    const upgraded = Object.entries(channels).map(([name, entry]) => [name, upgradeChannel(entry)]);
    next.channel_list = { ...Object.fromEntries(upgraded), ...objectAt(document, "channel_list") };
  }
  return next;
}
