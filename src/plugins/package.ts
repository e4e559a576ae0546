import { constants } from "node:fs";
import { realpath } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { PluginFiles } from "../client/plugins.ts";
import { Refusal } from "../debug/refusal.ts";
import { formatSize } from "../text/amounts.ts";
import { messageOf } from "../text/errors.ts";
import { explain, withFile } from "../tools/files.ts";
import { MAX_MANIFEST_BYTES, MAX_SOURCE_BYTES } from "./limits.ts";
import { checked, Manifest } from "./manifest.ts";
import { inSandbox } from "./sandbox/run.ts";
import type { Installed } from "./shelf.ts";
import { shipped } from "./shipped.ts";

export const exampleFolder = (): string => dirname(shipped("examples/csv/plugin.json"));

export async function filesIn(folder: string): Promise<PluginFiles> {
  const read = (path: string): Promise<string> =>
    realpath(path)
      .then((target) => withFile(target, constants.O_RDONLY, (file) => file.readFile("utf8")))
      .catch(explain(path));
  return { manifest: await read(join(folder, "plugin.json")), source: await read(join(folder, "plugin.js")) };
}

function textOf(name: string, text: string, maxBytes: number): string {
  if (Buffer.byteLength(text) > maxBytes)
    throw new Refusal("oversized", `${name} is larger than ${formatSize(maxBytes)}.`);
  return text.replace(/^\uFEFF/, "");
}

function parsed(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Refusal("invalid", `plugin.json is not JSON: ${messageOf(error)}`);
  }
}

/** Loads the script once, with no access, so that a mistake shows now and not in somebody's chat. */
export async function unpacked(files: PluginFiles): Promise<Pick<Installed, "manifest" | "source">> {
  const manifest = checked(Manifest, parsed(textOf("plugin.json", files.manifest, MAX_MANIFEST_BYTES)), "plugin.json");
  const source = textOf("plugin.js", files.source, MAX_SOURCE_BYTES);
  const { outcome, text } = await inSandbox({ source, tools: manifest.tools }, { seconds: manifest.timeout_seconds });
  if (outcome !== "ok") throw new Refusal("invalid", `The plugin ${manifest.name} does not load. ${text}`);
  return { manifest, source };
}
