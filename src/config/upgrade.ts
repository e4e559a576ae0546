import { isObject } from "../run/messages.ts";
import { type Document, objectAt, valueAt } from "./files.ts";
import { boolean } from "./formats.ts";
import { entriesOfProviders } from "./old-providers.ts";

export const CONFIG_VERSION = 3;

const COMMON_CHANNEL_KEYS = new Set([
  ...["enabled", "type", "allow_from", "rate_limit", "reasoning_channel_id", "group_trigger", "typing", "placeholder"],
]);

const isEmptyList = (value: unknown): boolean => [value ?? []].flat().length === 0;

/** Before version 3, a channel's own settings stood beside the common ones. */
function upgradeChannel(entry: unknown): unknown {
  if (!isObject(entry) || "settings" in entry) return entry;
  const { mention_only, group_trigger_prefix, ...rest } = entry;
  const fields = Object.entries(rest);
  // PicoClaw saved a blank `group_trigger` beside the older keys, which it then went by.
  const trigger = { ...objectAt(entry, "group_trigger") };
  if (!boolean.read(trigger.mention_only, false)) trigger.mention_only = mention_only ?? trigger.mention_only;
  if (isEmptyList(trigger.prefixes)) trigger.prefixes = group_trigger_prefix;
  return {
    ...Object.fromEntries(fields.filter(([key]) => COMMON_CHANNEL_KEYS.has(key))),
    group_trigger: isObject(entry.group_trigger ?? {}) ? trigger : entry.group_trigger,
    settings: Object.fromEntries(fields.filter(([key]) => !COMMON_CHANNEL_KEYS.has(key))),
  };
}

export function withKeyList(entry: unknown): unknown {
  if (!isObject(entry)) return entry;
  const { api_key, ...rest } = entry;
  return api_key ? { ...rest, api_keys: [...new Set([api_key, rest.api_keys ?? []].flat())] } : rest;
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

/**
 * Gives a file of any version the present shape, in memory. Goes by shape, since hand-written files have no version.
 * `chosen` is a default model that is named outside the file.
 */
export function upgrade(document: Document, chosen?: string): Document {
  const { providers, channels, bindings, ...next } = document;
  const { model, ...defaults } = objectAt(document, "agents.defaults");
  if (model !== undefined)
    next.agents = {
      ...objectAt(document, "agents"),
      defaults: { ...defaults, model_name: defaults.model_name || model },
    };
  const listed = next.model_list ?? [];
  if (isObject(providers) && Array.isArray(listed)) {
    const names = listed.map((entry) => valueAt(entry, "model_name"));
    next.model_list = [...listed, ...entriesOfProviders(document, names, chosen)];
  }
  if (Array.isArray(next.model_list)) next.model_list = next.model_list.map(withKeyList);
  const web = objectAt(document, "tools.web");
  if (web.brave || web.tavily)
    next.tools = {
      ...objectAt(document, "tools"),
      web: { ...web, brave: withKeyList(web.brave), tavily: withKeyList(web.tavily) },
    };
  if (Array.isArray(bindings) && isEmptyList(valueAt(document, "agents.dispatch.rules")))
    next.agents = { ...objectAt(next, "agents"), dispatch: { rules: rulesOf(bindings) } };
  if (isObject(channels)) {
    const upgraded = Object.entries(channels).map(([name, entry]) => [name, upgradeChannel(entry)]);
    next.channel_list = { ...Object.fromEntries(upgraded), ...objectAt(document, "channel_list") };
  }
  return next;
}

/** Where a key of a channel, as version 3 spells it, stands in this file. */
export function channelPath(document: Document, name: string, key: string): string[] {
  const path = key.split(".");
  const old = objectAt(document, "channels")[name];
  if (name in objectAt(document, "channel_list") || !isObject(document.channels))
    return ["channel_list", name, ...path];
  const nested = isObject(old) && "settings" in old;
  return ["channels", name, ...(nested ? path : path.filter((part) => part !== "settings"))];
}
