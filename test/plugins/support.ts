import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { shelfOf } from "../../src/cli/plugins/parts.ts";
import { pluginSupply } from "../../src/cli/plugins/supply.ts";
import { loadConfig } from "../../src/config/load.ts";
import { PluginManager } from "../../src/plugins/manager.ts";
import { Masker } from "../../src/text/mask.ts";
import { privateFilesOf } from "../../src/tools/private-files.ts";
import { writeTo } from "../support/harness.ts";
import { SECRET } from "../support/tools.ts";

/** The two files of a plugin whose tools are these functions, given as source text. */
export function filesOf(name, tools, manifest = {}) {
  const declared = Object.keys(tools).map((tool) => ({ name: tool, description: `Does ${tool}.` }));
  return {
    manifest: JSON.stringify({ name, version: "1.0", description: "For a test.", tools: declared, ...manifest }),
    source: Object.entries(tools)
      .map(([tool, code]) => `export const ${tool} = ${code};`)
      .join("\n"),
  };
}

export function folderWith(folder, { manifest, source }) {
  writeTo(join(folder, "plugin.json"), manifest);
  writeTo(join(folder, "plugin.js"), source);
  return folder;
}

/** Plugins in a home, without a gateway. `add` installs one, enables it and grants all that it declares. */
export async function pluginsIn(home, settings = {}, root = join(home, "work")) {
  mkdirSync(root, { recursive: true });
  writeTo(join(home, "config.json"), JSON.stringify(settings));
  const setup = await loadConfig({ PICOCLAW_HOME: home, PICOCLAW_AGENTS_DEFAULTS_WORKSPACE: root });
  const manager = new PluginManager(shelfOf(setup));
  const supply = pluginSupply(setup, await privateFilesOf(setup));
  const allow = ({ name, declared }) => manager.change(name, { enabled: true, granted: declared });
  const context = { root, redact: new Masker([SECRET]).redact, signal: new AbortController().signal };
  const tool = async (name) => (await supply()).tools.find((each) => each.name === `plugin_${name}`);
  return {
    ...{ root, manager, supply, allow, context, tool },
    add: async (...plugin) => allow(await manager.install(filesOf(...plugin))),
    use: async (name, args = {}, more = {}) => (await tool(name)).run(args, { ...context, ...more }),
  };
}
