import type { Transport } from "./transport.ts";

export type ModelRole = "chat" | "ocr" | "drawing" | "transcription" | "embedding";

/** An entry of `model_list`, or a model that a role names without one. */
export interface ModelSetting {
  name: string;
  provider: string;
  /** Its id at the provider. */
  model: string;
  /** Without its login. Empty for the provider's own. */
  endpoint: string;
  hasKey: boolean;
  /** The environment variable that the key comes from, if it does. */
  keyVariable?: string;
  /** Why it can be chosen but not changed, if that is so. */
  fixed?: string;
}

export interface RoleSetting {
  /** Empty if the role has no model. */
  name: string;
  /** The environment variable that sets it, whatever the file says. */
  overriddenBy?: string;
  /** Why the model cannot be used, or which agents use another. */
  warning?: string;
}

/** As they are in force. */
export interface GatewaySettings {
  /** The config file. */
  path: string;
  /** Why nothing can be saved, if that is so. */
  locked?: string;
  providers: string[];
  models: ModelSetting[];
  roles: Record<ModelRole, RoleSetting>;
  /** `url` is without its login, and empty if there is no proxy. */
  proxy: { url: string; hasLogin: boolean; overriddenBy?: string };
}

/** A `name` alone chooses a model. The other fields change it or make a new one, and what is left out stays. */
export interface ModelChoice {
  /** If left out, it is made from `model`. */
  name?: string;
  /** For a new model, any OpenAI-compatible server if left out. */
  provider?: string;
  model?: string;
  /** Empty for the provider's own. */
  endpoint?: string;
  /** Empty for none. It must be given again with an endpoint at another origin. */
  key?: string;
}

/** `null` clears a role or the proxy. */
export type SettingsChanges = { chat?: ModelChoice; proxy?: string | null } & {
  [Role in Exclude<ModelRole, "chat">]?: ModelChoice | null;
};

/** The settings that change without a restart. Both calls need the scope `admin`. */
export class SettingsApi {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  get(): Promise<{ settings: GatewaySettings }> {
    return this.#transport.json("settings", "/api/settings");
  }

  /** Saves all of the changes or none. They count from the next turn. */
  change(changes: SettingsChanges): Promise<{ settings: GatewaySettings }> {
    return this.#transport.json("settings", "/api/settings", { method: "PATCH", body: changes });
  }
}
