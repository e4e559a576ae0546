import { fallbacksOf } from "../config/lists.ts";
import type { Config } from "../config/schema.ts";
import type { Role } from "../run/model.ts";

export const ROLES: Readonly<Record<Role, { key: string; nameIn(config: Config): string }>> = {
  ocr: { key: "tools.ocr.model_name", nameIn: ({ tools }) => tools.ocr.model_name },
  drawing: { key: "tools.generate_image.model_name", nameIn: ({ tools }) => tools.generate_image.model_name },
  transcription: { key: "voice.model_name", nameIn: ({ voice }) => voice.model_name },
  embedding: { key: "tools.memory_search.model_name", nameIn: ({ tools }) => tools.memory_search.model_name },
};

/** Whether the config has a model draw, transcribe or embed, and gives no sign that it can chat. */
export function takesNoChats(config: Config, name: string): boolean {
  const { ocr, ...others } = ROLES;
  if (!Object.values(others).some(({ nameIn }) => nameIn(config) === name)) return false;
  const { model_name, model_fallbacks, image_model, image_model_fallbacks, routing } = config.agents.defaults;
  return ![
    ...[model_name, image_model, routing.light_model, ocr.nameIn(config)],
    ...fallbacksOf(config.model_list, model_name, [...model_fallbacks, ...image_model_fallbacks]),
    ...config.agent_list.flatMap(({ model }) => [model.primary, ...(model.fallbacks ?? [])]),
  ].includes(name);
}
