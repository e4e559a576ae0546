import { isObject } from "../run/messages.ts";
import { type Document, objectAt } from "./files.ts";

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

function upgradeModel(entry: unknown): unknown {
  if (!isObject(entry)) return entry;
  const { api_key, ...rest } = entry;
  return api_key ? { ...rest, api_keys: [api_key, rest.api_keys ?? []].flat() } : rest;
}

/** Version 0 had a map of providers, and named its one model in the defaults. */
function modelOfProviders(providers: Document, { provider, model }: Document): unknown[] {
  if (typeof model !== "string" || !model) return [];
  const name = String(provider || model.split("/", 1)[0]);
  const id = model.startsWith(`${name}/`) ? model.slice(name.length + 1) : model;
  return name in providers ? [{ ...objectAt(providers, name), model_name: model, provider: name, model: id }] : [];
}

/** Gives a file of any version the present shape, in memory. Goes by shape, since hand-written files have no version. */
export function upgrade(document: Document): Document {
  const { providers, channels, ...next } = document;
  const oldDefaults = objectAt(document, "agents.defaults");
  const { model, ...defaults } = oldDefaults;
  if (model !== undefined)
    next.agents = {
      ...objectAt(document, "agents"),
      defaults: { ...defaults, model_name: defaults.model_name || model },
    };
  if (isObject(providers)) next.model_list ??= modelOfProviders(providers, oldDefaults);
  if (Array.isArray(next.model_list)) next.model_list = next.model_list.map(upgradeModel);
  if (isObject(channels)) {
    const upgraded = Object.entries(channels).map(([name, entry]) => [name, upgradeChannel(entry)]);
    next.channel_list = { ...Object.fromEntries(upgraded), ...objectAt(document, "channel_list") };
  }
  return next;
}
