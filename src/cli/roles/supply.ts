import type { Models } from "../../run/model.ts";
import type { Store } from "../../store/store.ts";
import type { PrivateFiles } from "../../tools/private-files.ts";
import type { ToolSupply } from "../../tools/toolbox.ts";
import type { Setup } from "../setup.ts";

export function roleSupply(_setup: Setup, _parts: { models: Models; store: Store; own: PrivateFiles }): ToolSupply {
  return async () => ({ tools: [], withheld: [] });
}
