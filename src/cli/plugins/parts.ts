import { pluginFolder } from "../../plugins/folder.ts";
import type { Surroundings } from "../../plugins/host.ts";
import { Shelf } from "../../plugins/shelf.ts";
import { pluginToolbox } from "../../plugins/tools.ts";
import { insideRootBut } from "../../tools/access.ts";
import type { PrivateFiles } from "../../tools/private-files.ts";
import type { Toolbox } from "../../tools/toolbox.ts";
import { webOptionsOf } from "../../tools/web/options.ts";
import type { Setup } from "../setup.ts";
import { USER_AGENT } from "../version.ts";

export const shelfOf = ({ home }: Setup): Shelf => new Shelf(pluginFolder(home));

/** What the operator has opened to the file tools, such as `allow_read_paths`, is not opened to plugins. */
export function surroundingsOf({ config }: Setup, own: PrivateFiles): Surroundings {
  return {
    disk: insideRootBut(own),
    web: webOptionsOf(config, USER_AGENT),
  };
}

export const toolboxOf = (shelf: Shelf, setup: Setup, own: PrivateFiles): Promise<Toolbox> =>
  pluginToolbox(shelf, surroundingsOf(setup, own));
