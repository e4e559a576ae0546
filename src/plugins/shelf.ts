import { mkdir, readFile, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod/mini";
import { Refusal } from "../debug/refusal.ts";
import { codeOf, messageOf } from "../text/errors.ts";
import { parsedJson } from "../text/json.ts";
import { replaceFile } from "../tools/files.ts";
import { namesIn } from "./folder.ts";
import { checked, Manifest, NAME, Permissions } from "./manifest.ts";
import { common } from "./permissions.ts";

const FORMAT = 1;

const Stored = z.object({
  format: z.literal(FORMAT),
  enabled: z.boolean(),
  granted: Permissions,
  manifest: Manifest,
  source: z.string(),
});

export type Installed = Omit<z.infer<typeof Stored>, "format">;

export type Entry = { name: string; plugin: Installed } | { name: string; plugin?: undefined; problem: string };

function installedFrom(text: string, name: string): Installed {
  const stored = parsedJson(text);
  if (stored === undefined) throw new Error(`${name}.json is not JSON.`);
  if (Object(stored).format > FORMAT) throw new Error("A newer release of picoclaw installed it.");
  const { format: _, ...plugin } = checked(Stored, stored, `${name}.json`);
  if (plugin.manifest.name !== name) throw new Error(`${name}.json holds the plugin ${plugin.manifest.name}.`);
  return { ...plugin, granted: common(plugin.manifest.permissions, plugin.granted) };
}

/** The installed plugins. Each is one file, so that no crash or race can pair one version's code with another's grant. */
export class Shelf {
  readonly #known = new Map<string, { stamp: string; plugin: Installed }>();

  constructor(private readonly folder: string) {}

  async all(): Promise<Entry[]> {
    const entries = await Promise.all((await namesIn(this.folder)).map((name) => this.find(name)));
    return entries.flatMap((entry) => entry ?? []);
  }

  /** As it is on the disk now, where another process may have changed it. */
  async find(name: string): Promise<Entry | undefined> {
    if (!NAME.test(name)) return undefined;
    try {
      const { ino, ctimeMs, size } = await stat(this.#pathOf(name));
      const stamp = `${ino} ${ctimeMs} ${size}`;
      const known = this.#known.get(name);
      if (known?.stamp === stamp) return { name, plugin: known.plugin };
      const plugin = installedFrom(await readFile(this.#pathOf(name), "utf8"), name);
      this.#known.set(name, { stamp, plugin });
      return { name, plugin };
    } catch (error) {
      return codeOf(error) === "ENOENT" ? undefined : { name, problem: messageOf(error) };
    }
  }

  async entry(name: string): Promise<Entry> {
    const entry = await this.find(name);
    if (!entry) throw new Refusal("unknown", `There is no plugin ${name}. picoclaw plugins list shows them.`);
    return entry;
  }

  async working(name: string): Promise<Installed> {
    const entry = await this.entry(name);
    if (entry.plugin) return entry.plugin;
    throw new Refusal("impossible", `The plugin ${name} is broken. ${entry.problem} Install it again, or remove it.`);
  }

  async put(plugin: Installed): Promise<void> {
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    await replaceFile(
      this.#pathOf(plugin.manifest.name),
      `${JSON.stringify({ format: FORMAT, ...plugin }, null, 2)}\n`,
    );
  }

  async remove(name: string): Promise<void> {
    await this.entry(name);
    await rm(this.#pathOf(name));
  }

  #pathOf(name: string): string {
    return join(this.folder, `${name}.json`);
  }
}
