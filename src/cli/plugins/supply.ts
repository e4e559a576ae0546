import type { PrivateFiles } from "../../tools/private-files.ts";
import type { ToolSupply } from "../../tools/toolbox.ts";
import type { Setup } from "../setup.ts";

export function pluginSupply(_setup: Setup, _own: PrivateFiles): ToolSupply {
  return async () => ({ tools: [], withheld: [] });
}
