import type { Finding } from "../../client/types.ts";
import { eventsOf, type RunRecord } from "../../run/record.ts";
import type { Masker } from "../../text/mask.ts";

export interface Surroundings {
  /** Of the same agent's runs before this one. */
  recentCosts: readonly number[];
  masker: Masker;
}

export function findingsOf(run: RunRecord, _surroundings: Surroundings): Finding[] {
  if (eventsOf(run, "model.replied").at(-1)?.finish !== "length") return [];
  return [{ code: "output_truncated", message: "The reply stopped at max_tokens. Raise agents.defaults.max_tokens." }];
}
