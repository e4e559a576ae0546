import { tariffOf } from "../models/prices/tariff.ts";
import { takesNoChats } from "../models/roles.ts";
import { modelsInUse, resolveModel, withAgentFiles } from "./models-in-use.ts";
import type { Setup } from "./setup.ts";

/** A call with no price counts as nothing, so a cap would hold it back no more than no cap. */
export async function warnOfUnpriced(setup: Setup): Promise<void> {
  const { model_list } = setup.config;
  // A chat may choose any entry.
  const choices = model_list.map(({ model_name }) => resolveModel(setup, model_name));
  const names = [...modelsInUse(await withAgentFiles(setup)), ...choices]
    .filter(({ name, endpoints }) => !takesNoChats(setup.config, name) && endpoints.some((each) => !tariffOf(each)))
    .map(({ name }) => name);
  if (names.length === 0) return;
  setup.log
    .for("config")
    .warn("max_cost_usd does not count the calls of a model with no price. Set price in its model_list entry.", {
      models: [...new Set(names)],
    });
}
