import { type Change, editConfig, editSecurity, keyOf } from "../config/edit.ts";
import { type Document, objectAt } from "../config/files.ts";
import { type LoadedConfig, loadConfig } from "../config/load.ts";
import { ENV_PREFIX } from "../config/schema.ts";

export interface Changes {
  config: Change[];
  security: Change[];
}

export function defaultModelChanges(file: Document, name: string): Change[] {
  const { model, model_name } = objectAt(file, "agents.defaults");
  // Beside `providers`, `model` is what `provider` serves. Left empty, the new name would be asked of that provider.
  const kept: Change[] = file.providers && model_name && !model ? [[["agents", "defaults", "model"], model_name]] : [];
  return [...kept, [["agents", "defaults", "model_name"], name]];
}

/** For any OpenAI-compatible server. Under `openai`, an id such as `google/gemma-3` would lose its first part. */
export const compatibleModel = (id: string): string => `${id.includes("/") ? "vllm" : "openai"}/${id}`;

/** `enabled` is for PicoClaw, which lists no entry without it. */
export const entryChange = (entry: Document): Change => [["model_list", -1], { ...entry, enabled: true }];

export const keyChange = (name: string, key: string): Change => [
  ["model_list", `${name}:0`, "api_keys"],
  key ? [key] : [],
];

/** Resolves with a note for each saved value that will not be the one in force. */
export async function save({ path, securityPath, env }: LoadedConfig, changes: Changes): Promise<string[]> {
  // Secrets first: a key with no entry does no harm, but a default model with no key stops the gateway.
  if (changes.security.length > 0) await editSecurity(securityPath, changes.security);
  if (changes.config.length > 0) await editConfig(path, changes.config);

  const { effective } = await loadConfig(env);
  const saved = changes.config.map(([at, value]) => ({
    key: keyOf(at).replace(/^channels\./, "channel_list."),
    value,
  }));
  return effective.flatMap(({ key, value, source }) => {
    const differs = saved.some((each) => each.key === key && JSON.stringify(each.value) !== JSON.stringify(value));
    return differs && source.startsWith(ENV_PREFIX) ? [`${source} overrides the saved ${key} while it is set.`] : [];
  });
}
