import { endpointsOf } from "../models/catalogue.ts";
import { modelAt } from "../models/protocols.ts";
import { transcriber } from "../models/transcriber.ts";
import type { Model, Models } from "../run/model.ts";
import { messageOf } from "../text/errors.ts";
import type { Setup } from "./setup.ts";
import { USER_AGENT } from "./version.ts";

export function modelsOf({ config, env, log, modelFixed }: Setup, usual: Model): Models {
  const endpoint = (name: string) => endpointsOf(name, config, env, USER_AGENT)[0];
  const named = (name: string): Model => (name === usual.ref.name ? usual : modelAt(endpoint(name)));
  // A model for pictures or speech that cannot be used is no reason to leave every chat unanswered.
  function helper<Helper>(key: string, name: string, make: (name: string) => Helper): Helper | undefined {
    try {
      return name ? make(name) : undefined;
    } catch (error) {
      log.for("config").warn(`${key} is ignored. ${messageOf(error)}`);
      return undefined;
    }
  }
  const listed = modelFixed ? [] : config.model_list.map(({ model_name }) => model_name);
  return {
    fixed: modelFixed,
    default: usual,
    vision: helper("agents.defaults.image_model", config.agents.defaults.image_model, named),
    transcriber: helper("voice.model_name", config.voice.model_name, (name) => transcriber(endpoint(name))),
    names: [...new Set([usual.ref.name, ...listed])].filter(
      (name) => name && (name !== config.voice.model_name || name === usual.ref.name),
    ),
    named,
  };
}
