import { readlink, realpath } from "node:fs/promises";
import { basename, dirname, join, resolve, sep } from "node:path";
import { withHome } from "../config/files.ts";
import { codeOf } from "../text/errors.ts";
import { Refusal } from "./define.ts";

/** Which real paths outside the workspace are allowed all the same. */
export type Exceptions = "all" | readonly RegExp[];

const MAX_LINKS = 40;

/** Whether `path` is `folder` or lies under it. */
export const isWithin = (path: string, folder: string): boolean =>
  path === folder || path.startsWith(join(folder, sep));

/** Like realpath, but for a path whose end need not exist. A dangling link is followed: writing would follow it too. */
export async function realTarget(path: string, links = 0): Promise<string> {
  try {
    return await realpath(path);
  } catch (error) {
    if (codeOf(error) !== "ENOENT" && codeOf(error) !== "ENOTDIR") throw error;
  }
  if (links > MAX_LINKS) throw new Error(`${path} leads through too many symbolic links.`);
  const folder = await realTarget(dirname(path), links);
  const here = join(folder, basename(path));
  const target = await readlink(here).catch(() => undefined);
  return target === undefined ? here : realTarget(resolve(folder, target), links + 1);
}

/** The real path to use. Callers open this one and not the one given, so that what was checked is what is opened. */
export async function locate(path: string, root: string, exceptions: Exceptions): Promise<string> {
  // Taken literally, `~/notes` would make a folder named `~`, and invite an `rm -r ~`.
  const absolute = resolve(root, withHome(path));
  const [target, realRoot] = await Promise.all([realTarget(absolute), realTarget(root)]);
  if (isWithin(target, realRoot) || exceptions === "all" || exceptions.some((pattern) => pattern.test(target)))
    return target;
  throw new Refusal(
    `Access denied: ${path} is outside the workspace.\nOnly paths that stay under ${root}, through any links, are allowed.`,
  );
}
