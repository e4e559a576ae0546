import type { ModelChoice } from "../../client/settings.ts";
import type { LoadedConfig } from "../../config/load.ts";
import { Refusal } from "../../debug/refusal.ts";
import { resolveKeyless, resolveModel } from "../models-in-use.ts";
import { entriesNamed } from "./entries.ts";

/** Whoever may change an address must not thereby be able to collect the secrets that were meant for the old one. */
export function refuseStraySecrets(name: string, choice: ModelChoice, before: LoadedConfig, after: LoadedConfig): void {
  const [to] = resolveModel(after, name).endpoints;
  if (!to) return;
  const { origin } = new URL(to.base);
  const listed = entriesNamed(name, before).length > 0;
  const [from] = listed || choice.name ? resolveKeyless(before, name).endpoints : [];
  const moved = from ? new URL(from.base).origin !== origin : listed;
  // A new entry may take its vendor's variable, but not what .security.yml has left over under its name.
  const leftOver = !listed && entriesNamed(name, after).some(({ api_keys }) => api_keys.length > 0);
  if ((moved || !listed) && to.customHeaders.length > 0)
    throw new Refusal("invalid", `${name} has custom_headers, which are not for ${origin}. Make a new model for it.`);
  if (choice.key === undefined && (leftOver || (moved && to.ref.credential)))
    throw new Refusal(
      "invalid",
      `The present key of ${name} is not sent to ${origin}. Give the key for that address, or choose none.`,
    );
}

/** Two entries can share a place in .security.yml, as by a YAML alias, and one's new key would go to the other's server. */
export function refuseSharedKeys(edited: readonly string[], before: LoadedConfig, after: LoadedConfig): void {
  const keysOf = (name: string, loaded: LoadedConfig): string =>
    JSON.stringify(entriesNamed(name, loaded).map(({ api_keys }) => api_keys));
  const other = after.config.model_list.find(
    ({ model_name: name }) =>
      !edited.includes(name) && entriesNamed(name, before).length > 0 && keysOf(name, before) !== keysOf(name, after),
  );
  if (other)
    throw new Error(
      `This would also change the key of ${other.model_name}. Give each model its own in ${before.securityPath}.`,
    );
}
