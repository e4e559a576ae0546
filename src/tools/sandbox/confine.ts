import { mkdir, readdir, realpath, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { isWithin } from "../fence.ts";
import { isSecret, type PrivateFiles } from "../private-files.ts";
import { pathOf } from "./grants.ts";
import { type Kind, type Layer, optionsFor } from "./layout.ts";
import type { Bubblewrap } from "./probe.ts";
import { layersAt } from "./programs.ts";

/** Gives the command line that a shell is started through, for a run's folder and a real folder to start in. */
export type Confine = (root: string, cwd: string) => Promise<string[]>;

/** What is open beyond the run's folder. */
export interface Grants {
  read: readonly RegExp[];
  write: readonly RegExp[];
  /** Each folder's layers, as they were at start. */
  skills: readonly Layer[];
}

const statOf = (path: string) => stat(path).catch(() => undefined);

/** Patterns are matched against real paths, so one that names a link opens nothing. */
async function granted(pattern: RegExp, kind: Kind): Promise<Layer[]> {
  const path = pathOf(pattern);
  const stats = path && (await statOf(path));
  return stats && pattern.test(stats.isDirectory() ? join(path, "any") : path) ? [{ kind, path }] : [];
}

async function stillReal(layer: Layer): Promise<Layer[]> {
  return layer.kind === "link" || (await realpath(layer.path).catch(() => "")) === layer.path ? [layer] : [];
}

async function closedAt(path: string): Promise<Layer[]> {
  const stats = await statOf(path);
  return stats ? stillReal({ kind: stats.isDirectory() ? "emptied" : "sealed", path }) : [];
}

async function copiesOf(file: string): Promise<string[]> {
  const names = await readdir(dirname(file)).catch(() => []);
  return names.map((name) => join(dirname(file), name)).filter((path) => path.startsWith(`${file}.`));
}

/** Only what exists can be covered. A command could otherwise write the next start's settings, or plant a link for a new conversation's folder. */
async function reserve({ settings, guests, desks }: PrivateFiles, open: readonly Layer[]): Promise<void> {
  const writable = (path: string) => open.some((layer) => layer.kind === "write" && isWithin(path, layer.path));
  for (const folder of [guests, desks].filter(writable)) await mkdir(folder, { recursive: true, mode: 0o700 });
  for (const file of settings.filter(writable)) {
    // Where the gateway cannot make it, a command cannot either.
    await mkdir(dirname(file), { recursive: true })
      .then(() => writeFile(file, "", { flag: "wx", mode: 0o600 }))
      .catch(() => {});
  }
}

export function confining({ program, layers, workspaces }: Bubblewrap, own: PrivateFiles, grants: Grants): Confine {
  return async (root, cwd) => {
    const realRoot = await realpath(root);
    const beyond = await Promise.all([
      ...grants.read.map((pattern) => granted(pattern, "read")),
      ...grants.write.map((pattern) => granted(pattern, "write")),
    ]);
    const open = [
      ...(await layersAt(root, "write")),
      ...(await Promise.all([...beyond.flat(), ...grants.skills].map(stillReal))).flat(),
    ].filter(({ path }) => !isSecret(path, own));
    await reserve(own, open);

    const copies = (await Promise.all(own.settings.map(copiesOf))).flat();
    const closed = [
      ...(own.home === realRoot ? [] : [own.home]),
      own.guests,
      own.desks,
      ...own.settings,
      ...copies,
      ...own.secrets,
    ];
    const covers = (await Promise.all(closed.map(closedAt))).flat();
    const foreign = (await Promise.all(workspaces.map((path) => stillReal({ kind: "foreign", path })))).flat();
    return [program, ...optionsFor([...layers, ...open, ...covers, ...foreign]), "--chdir", cwd];
  };
}
