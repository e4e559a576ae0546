import type { ModelRole } from "../../client/settings.ts";
import { valueAt } from "../../config/files.ts";
import type { LoadedConfig } from "../../config/load.ts";
import { type Config, ENV_PREFIX } from "../../config/schema.ts";
import { endpointsOf } from "../../models/catalogue.ts";
import { transcriber } from "../../models/transcriber.ts";
import { messageOf } from "../../text/errors.ts";
import { USER_AGENT } from "../version.ts";

export const ROLE_KEYS: Readonly<Record<ModelRole, string>> = {
  chat: "agents.defaults.model_name",
  ocr: "tools.ocr.model_name",
  drawing: "tools.generate_image.model_name",
  transcription: "voice.model_name",
  embedding: "tools.memory_search.model_name",
};

export const ROLES = Object.keys(ROLE_KEYS) as ModelRole[];

export const PROXY_KEY = "tools.web.proxy";

export const nameFor = (role: ModelRole, config: Config): string => String(valueAt(config, ROLE_KEYS[role]));

/** The variable that sets a key, if one does. */
export function overrideOf(key: string, { effective }: LoadedConfig): string | undefined {
  return effective.find((each) => each.key === key && each.source.startsWith(ENV_PREFIX))?.source;
}

/** Why the role's model cannot do its work, as far as that shows without a request. */
export function problemOf(role: ModelRole, { config, env }: LoadedConfig): string | undefined {
  const name = nameFor(role, config);
  if (!name) return undefined;
  try {
    const [endpoint] = endpointsOf(name, config, env, USER_AGENT);
    if (role === "transcription") transcriber(endpoint);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}
