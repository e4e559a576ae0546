import type { ModelRole } from "../../client/settings.ts";
import { valueAt } from "../../config/files.ts";
import type { LoadedConfig } from "../../config/load.ts";
import { type Config, ENV_PREFIX } from "../../config/schema.ts";
import { type Endpoint, endpointsOf } from "../../models/catalogue.ts";
import { embedder } from "../../models/embedder.ts";
import { painter } from "../../models/painter.ts";
import { ROLES as HELPERS } from "../../models/roles.ts";
import { transcriber } from "../../models/transcriber.ts";
import { messageOf } from "../../text/errors.ts";
import { USER_AGENT } from "../version.ts";

export const ROLES = ["chat", ...Object.keys(HELPERS)] as ModelRole[];

export const keyFor = (role: ModelRole): string => (role === "chat" ? "agents.defaults.model_name" : HELPERS[role].key);

/** Each throws if the provider has no route for it. */
const CLIENTS: Partial<Record<ModelRole, (endpoint: Endpoint) => unknown>> = {
  drawing: painter,
  transcription: transcriber,
  embedding: embedder,
};

export const PROXY_KEY = "tools.web.proxy";

export const nameFor = (role: ModelRole, config: Config): string => String(valueAt(config, keyFor(role)));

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
    CLIENTS[role]?.(endpoint);
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}
