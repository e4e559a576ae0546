import { Refusal } from "../debug/refusal.ts";
import { messageOf } from "../text/errors.ts";
import type { Roster } from "./agents/roster.ts";

function expectAmong(noun: string, given: string | undefined, known: readonly string[]): void {
  if (given !== undefined && !known.includes(given))
    throw new Refusal("invalid", `There is no ${noun} ${given}. There is: ${known.join(", ")}.`);
}

/** A turn would fall back on the default agent or model without a word, which is no answer to whoever named another. */
export function expectConfigured({ config, models }: Roster, agentId?: string, ...names: (string | undefined)[]): void {
  expectAmong(
    "agent",
    agentId,
    config.agent_list.map(({ id }) => id),
  );
  for (const name of names.filter((each) => each !== undefined)) {
    if (!models.fixed && !models.names.includes(name) && config.model_list.some((entry) => entry.model_name === name))
      throw new Refusal("invalid", `The model ${name} is set to draw, transcribe or embed, and so takes no chats.`);
    expectAmong("model", name, models.names);
    try {
      models.named(name);
    } catch (error) {
      throw new Refusal("invalid", messageOf(error));
    }
  }
}
