import { isObject } from "../run/messages.ts";
import { didYouMean } from "../text/suggest.ts";
import { CHANNEL_SCHEMAS, CHANNEL_TYPES, type ChannelConfig, LACKING_CHANNEL_TYPES, TOKEN_KEYS } from "./channels.ts";
import { type Document, isCommentKey, objectAt, valueAt } from "./files.ts";
import { text } from "./formats.ts";
import type { Layer, Reader } from "./reader.ts";
import { channelEnvPrefix, type ModelConfig, modelSchema } from "./schema.ts";
import { inert, optional, switchedOn, variableOf } from "./setting.ts";
import { type McpServerConfig, mcpServerSchema } from "./tools.ts";
import { withKeyList } from "./upgrade.ts";

/**
 * For these, `api_base` may be a region or a bare host. Such an entry gets an error when it is used. Until then it must
 * neither keep the others from loading nor be warned of: PicoClaw puts two in every new config.
 */
function schemaFor(entry: unknown): typeof modelSchema {
  const provider = String(valueAt(entry, "provider") || valueAt(entry, "model"));
  return /^(antigravity|bedrock|(github[-_])?copilot)(\/|$)/i.test(provider)
    ? { ...modelSchema, api_base: optional(text, ""), ...inert("auth_method") }
    : modelSchema;
}

export function listAt(reader: Reader, file: Layer, path: string, plural: string): unknown[] {
  const entries = valueAt(file.values, path) ?? [];
  if (Array.isArray(entries)) return entries;
  reader.errors.push(`${path}: the value (from ${file.source}) is not allowed. Expected a list of ${plural}.`);
  return [];
}

function mapAt(reader: Reader, file: Layer, path: string, plural: string): Document {
  const entries = valueAt(file.values, path) ?? {};
  if (isObject(entries)) return entries;
  reader.errors.push(
    `${path}: the value (from ${file.source}) is not allowed. Expected an object of ${plural} by name.`,
  );
  return {};
}

export function readMcpServers(reader: Reader, file: Layer, security: Layer): McpServerConfig[] {
  const entries = Object.entries(mapAt(reader, file, "tools.mcp.servers", "servers"));
  const kept = objectAt(security.values, "mcp.servers");
  reader.expectKeys(security, "mcp", ["servers"]);
  reader.expectKeys(
    security,
    "mcp.servers",
    entries.map(([name]) => name),
  );
  return entries.flatMap(([name, values]) => {
    if (isCommentKey(name)) return [];
    const at = `tools.mcp.servers.${name}.`;
    const secrets = { source: security.source, values: { headers: valueAt(kept[name], "headers") } };
    return { ...reader.read(mcpServerSchema, { at, files: [{ source: file.source, values }, secrets] }), name };
  });
}

export function readModels(reader: Reader, file: Layer, security: Layer): ModelConfig[] {
  const entries = listAt(reader, file, "model_list", "models");
  const keys = objectAt(security.values, "model_list");
  const names = entries.map((entry) => String(valueAt(entry, "model_name")));
  const numbered = names.map(
    (name, index) => `${name}:${names.slice(0, index).filter((other) => other === name).length}`,
  );
  reader.expectKeys(security, "model_list", [...numbered, ...names]);
  return entries.map((entry, index) => {
    const at = `model_list[${index}].`;
    const kept = withKeyList(keys[numbered[index] ?? ""] ?? keys[names[index] ?? ""]);
    // A match replaces the file's keys even when it has none.
    const override = { source: security.source, values: isObject(kept) ? { api_keys: [], ...kept } : undefined };
    const model = reader.read(schemaFor(entry), { at, files: [{ source: file.source, values: entry }, override] });
    for (const key of ["model_name", "model"] as const) {
      if (model[key] === "") reader.errors.push(`${at}${key}: missing in ${file.source}. Every model needs one.`);
    }
    for (const key of ["input", "output"] as const) {
      const given = (value: unknown): boolean => value !== undefined;
      // One that was written but refused has its error already.
      if (Object.values(model.price ?? {}).some(given) && Object.hasOwn(model.price, key) && !given(model.price[key]))
        reader.errors.push(`${at}price.${key}: missing in ${file.source}. A price needs input and output.`);
    }
    return model;
  });
}

function refuseSharedTokens(reader: Reader, channels: readonly ChannelConfig[]): void {
  for (const { name, type, settings } of channels) {
    for (const key of TOKEN_KEYS[type]) {
      const token = valueAt(settings, key);
      const first = channels.find((other) => token && other.type === type && valueAt(other.settings, key) === token);
      if (!first || first.name === name) continue;
      reader.errors.push(
        `channel_list.${name}.settings.${key}: channel_list.${first.name} has the same one. Each bot needs its own.`,
      );
    }
  }
}

/** Enabled or not, and at least one of each type. */
export function readChannels(reader: Reader, file: Layer, security: Layer): ChannelConfig[] {
  const entries = mapAt(reader, file, "channel_list", "channels");
  const typeOf = (name: string): string => String(valueAt(entries[name], "type") || name).toLowerCase();
  const listed = Object.keys(entries).filter((name) => !isCommentKey(name));
  // With no entry in the file, the environment alone can set a bot up.
  const unlisted = CHANNEL_TYPES.filter((type) => !listed.some((name) => name === type || typeOf(name) === type));
  const names = [...listed, ...unlisted];
  reader.expectKeys(security, "channel_list", [...names, ...LACKING_CHANNEL_TYPES]);

  const channels = names.flatMap((name): ChannelConfig[] => {
    const at = `channel_list.${name}`;
    const type = CHANNEL_TYPES.find((each) => each === typeOf(name));
    if (LACKING_CHANNEL_TYPES.includes(typeOf(name))) {
      if (switchedOn(valueAt(entries[name], "enabled"))) reader.lacking.add(at);
      return [];
    }
    if (!type) {
      const hint = didYouMean(typeOf(name), [...CHANNEL_TYPES, ...LACKING_CHANNEL_TYPES]);
      reader.errors.push(
        `${at}.type: "${typeOf(name)}" (from ${file.source}) is not allowed. Expected one of ${CHANNEL_TYPES.join(", ")}.${hint}`,
      );
      return [];
    }
    if (name === "cli")
      reader.errors.push(`${at}: that name (from ${file.source}) belongs to the terminal. Choose another.`);
    const files = [
      { source: file.source, values: entries[name] },
      { source: security.source, values: objectAt(security.values, "channel_list")[name] },
    ];
    const envPrefix = channelEnvPrefix(type);
    const channel = reader.read(CHANNEL_SCHEMAS[type], { at: `${at}.`, envPrefix, files });
    const tokenVariable = TOKEN_KEYS[type].map((key) => variableOf(envPrefix, key)).find((each) => each in reader.env);
    const enabled = channel.enabled ?? tokenVariable !== undefined;
    const shown = reader.effective.find(({ key }) => key === `${at}.enabled`);
    if (shown && channel.enabled === undefined)
      Object.assign(shown, { value: enabled }, enabled && { source: tokenVariable });
    return [{ ...channel, enabled, name, type } as ChannelConfig];
  });
  refuseSharedTokens(
    reader,
    channels.filter(({ enabled }) => enabled),
  );
  return channels;
}

/** What is tried after a model: its entries' own `fallbacks`, then `more`. */
export function fallbacksOf(models: readonly ModelConfig[], name: string, more: readonly string[]): string[] {
  const own = models.flatMap(({ model_name, fallbacks }) => (model_name === name ? fallbacks : []));
  // PicoClaw lists an entry's further keys as fallbacks of this form. Here every key is used anyway.
  return [...new Set([...own, ...more])].filter((each) => each !== name && !/__key_\d+$/.test(each));
}
