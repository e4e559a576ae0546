import { namesIn, pluginFolder } from "../../plugins/folder.ts";
import type { Shelf } from "../../plugins/shelf.ts";
import { messageOf } from "../../text/errors.ts";
import type { PrivateFiles } from "../../tools/private-files.ts";
import type { ToolSupply } from "../../tools/toolbox.ts";
import type { Setup } from "../setup.ts";

/** Looks at the disk each time, so that a running gateway needs no word of a change. */
export function pluginSupply(setup: Setup, own: PrivateFiles): ToolSupply {
  let shelf: Shelf | undefined;
  return async () => {
    try {
      if ((await namesIn(pluginFolder(setup.home))).length === 0) return { tools: [], withheld: [] };
      const { shelfOf, toolboxOf } = await import("./parts.ts");
      shelf ??= shelfOf(setup);
      return await toolboxOf(shelf, setup, own);
    } catch (error) {
      return { tools: [], withheld: [{ name: "plugin_*", reason: `the plugins cannot be read: ${messageOf(error)}` }] };
    }
  };
}
