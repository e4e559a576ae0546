import { readdir, realpath } from "node:fs/promises";
import { basename, delimiter, dirname, isAbsolute, join, resolve } from "node:path";
import { isWithin } from "../fence.ts";
import type { Kind, Layer } from "./layout.ts";

const SYSTEM = "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /nix/store /gnu/store /sys/devices/system/cpu".split(" ");

/** Not all of /etc, where a gateway that runs as root could read password hashes, keys and services' variables. */
const SETTINGS = [
  "resolv.conf hosts host.conf nsswitch.conf gai.conf services protocols passwd group localtime timezone os-release",
  "alternatives ld.so.cache ld.so.conf ld.so.conf.d fonts mime.types terminfo perl php R texmf libreoffice",
  "ssl/certs ssl/cert.pem ssl/openssl.cnf ca-certificates crypto-policies",
  "pki/ca-trust pki/tls/certs pki/tls/cert.pem pki/tls/openssl.cnf",
].flatMap((line) => line.split(" "));
const VERSIONED_SETTINGS = /^(java|python\d|ImageMagick)/;

/** What programs need beside their `bin`. Not the whole parent, which often holds a registry's token too. */
const BESIDE_BIN = "lib lib64 libexec include share conf pyvenv.cfg version versions installs plugins".split(" ");

/** The folder at its real path, and a link to it from the path that it goes by. Nothing if it does not exist. */
export async function layersAt(path: string, kind: Kind): Promise<Layer[]> {
  const real = await realpath(path).catch(() => undefined);
  if (!real) return [];
  return [{ kind, path: real }, ...(real === path ? [] : [{ kind: "link", path, target: real } as const])];
}

export function foldersOn(path = ""): string[] {
  return [...new Set(path.split(delimiter).flatMap((entry) => (isAbsolute(entry) ? resolve(entry) : [])))];
}

function installationOf(folder: string, userHome: string): string[] {
  const parent = dirname(folder);
  if (!/^(s?bin|shims)$/.test(basename(folder)) || isWithin(userHome, parent)) return [folder];
  if (basename(parent) === ".local") return [folder, join(parent, "lib")];
  if (basename(parent) === ".cargo") return [folder, join(dirname(parent), ".rustup")];
  return [folder, ...BESIDE_BIN.map((name) => join(parent, name))];
}

/** Installers such as pipx and Homebrew put only links on PATH. */
async function linkedFrom(folder: string, userHome: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
  const links = entries.filter((entry) => entry.isSymbolicLink()).map(({ name }) => join(folder, name));
  const targets = await Promise.all(links.map((link) => realpath(link).catch(() => link)));
  return targets.flatMap((file) =>
    basename(dirname(file)) === "bin" ? installationOf(dirname(file), userHome) : file,
  );
}

/** Nothing comes from a workspace, where a command could have left a link to whatever it wants to see. */
async function toolchains(path: string | undefined, userHome: string, workspaces: readonly string[]): Promise<Layer[]> {
  const outside = (each: string): boolean => !workspaces.some((workspace) => isWithin(each, workspace));
  // `npm start` puts the .bin folders of the gateway's own packages on PATH.
  const folders = foldersOn(path).filter((folder) => !/^(\/usr)?\/s?bin$|\/node_modules\//.test(folder));
  const found = await Promise.all(
    folders.filter(outside).map(async (folder) => {
      const real = await realpath(folder).catch(() => undefined);
      if (!real || !outside(real)) return [];
      return [folder, ...installationOf(real, userHome), ...(await linkedFrom(real, userHome))];
    }),
  );
  const layers = await Promise.all([...new Set(found.flat())].filter(outside).map((each) => layersAt(each, "system")));
  return layers.filter(([real]) => real && outside(real.path) && !isWithin(userHome, real.path)).flat();
}

/** What ordinary programs need, read-only. */
export async function programLayers(
  path: string | undefined,
  userHome: string,
  workspaces: readonly string[],
): Promise<Layer[]> {
  const versioned = (await readdir("/etc").catch(() => [])).filter((name) => VERSIONED_SETTINGS.test(name));
  const system = [...SYSTEM, ...[...SETTINGS, ...versioned].map((name) => join("/etc", name))];
  const layers = await Promise.all([
    ...system.map((each) => layersAt(each, "system")),
    toolchains(path, userHome, workspaces),
  ]);
  return layers.flat();
}
