import { isObject } from "../run/messages.ts";
import { isCommentKey, objectAt, valueAt } from "./files.ts";
import { text } from "./formats.ts";
import { didYouMean, type Layer, type Reader } from "./reader.ts";
import {
  type ChannelConfig,
  channelEnvPrefix,
  LACKING_CHANNEL_TYPES,
  type ModelConfig,
  modelSchema,
  telegramSchema,
} from "./schema.ts";
import { optional, switchedOn } from "./setting.ts";

/** For these, `api_base` is a region or a bare host. Such an entry cannot be used, but must not keep the others from loading. */
function schemaFor(entry: unknown): typeof modelSchema {
  const provider = String(valueAt(entry, "provider") || valueAt(entry, "model"));
  return /^(bedrock|(github[-_])?copilot)(\/|$)/i.test(provider)
    ? { ...modelSchema, api_base: optional(text, "") }
    : modelSchema;
}

export function readModels(reader: Reader, file: Layer, security: Layer): ModelConfig[] {
  const entries = valueAt(file.values, "model_list") ?? [];
  if (!Array.isArray(entries)) {
    reader.errors.push(`model_list: the value (from ${file.source}) is not allowed. Expected a list of models.`);
    return [];
  }
  const keys = objectAt(security.values, "model_list");
  const names = entries.map((entry) => String(valueAt(entry, "model_name")));
  const numbered = names.map(
    (name, index) => `${name}:${names.slice(0, index).filter((other) => other === name).length}`,
  );
  reader.expectKeys(security, "model_list", [...numbered, ...names]);
  return entries.map((entry, index) => {
    const at = `model_list[${index}].`;
    const kept = keys[numbered[index] ?? ""] ?? keys[names[index] ?? ""];
    // A match replaces the file's keys even when it has none.
    const override = { source: security.source, values: isObject(kept) ? { api_keys: [], ...kept } : undefined };
    const model = reader.read(schemaFor(entry), { at, files: [{ source: file.source, values: entry }, override] });
    for (const key of ["model_name", "model"] as const) {
      if (model[key] === "") reader.errors.push(`${at}${key}: missing in ${file.source}. Every model needs one.`);
    }
    return model;
  });
}

export function readChannels(reader: Reader, file: Layer, security: Layer): ChannelConfig[] {
  const entries = valueAt(file.values, "channel_list") ?? {};
  if (!isObject(entries)) {
    reader.errors.push(
      `channel_list: the value (from ${file.source}) is not allowed. Expected an object of channels by name.`,
    );
    return [];
  }
  const envPrefix = channelEnvPrefix("telegram");
  const typeOf = (name: string): string => String(valueAt(entries[name], "type") || name).toLowerCase();
  const names = Object.keys(entries).filter((name) => !isCommentKey(name));
  // With no entry in the file, the environment alone can set a bot up.
  if (!names.some((name) => name === "telegram" || typeOf(name) === "telegram")) names.push("telegram");
  reader.expectKeys(security, "channel_list", [...names, ...LACKING_CHANNEL_TYPES]);

  const channels = names.flatMap((name): ChannelConfig[] => {
    const at = `channel_list.${name}`;
    const type = typeOf(name);
    if (LACKING_CHANNEL_TYPES.includes(type)) {
      if (switchedOn(valueAt(entries[name], "enabled"))) reader.lacking.add(at);
      return [];
    }
    if (type !== "telegram") {
      const hint = didYouMean(type, ["telegram", ...LACKING_CHANNEL_TYPES]);
      reader.errors.push(`${at}.type: "${type}" (from ${file.source}) is not allowed. Expected telegram.${hint}`);
      return [];
    }
    if (name === "cli")
      reader.errors.push(`${at}: that name (from ${file.source}) belongs to the terminal. Choose another.`);
    const files = [
      { source: file.source, values: entries[name] },
      { source: security.source, values: objectAt(security.values, "channel_list")[name] },
    ];
    const channel = reader.read(telegramSchema, { at: `${at}.`, envPrefix, files });
    const tokenVariable = `${envPrefix}TOKEN`;
    const enabled = channel.enabled ?? tokenVariable in reader.env;
    const shown = reader.effective.find(({ key }) => key === `${at}.enabled`);
    if (shown && channel.enabled === undefined)
      Object.assign(shown, { value: enabled }, enabled && { source: tokenVariable });
    return enabled ? [{ ...channel, name, type }] : [];
  });

  for (const { name, settings } of channels) {
    const first = channels.find((other) => settings.token && other.settings.token === settings.token);
    if (first && first.name !== name) {
      reader.errors.push(
        `channel_list.${name}.settings.token: channel_list.${first.name} has the same one. A bot can be polled only once.`,
      );
    }
  }
  return channels;
}
