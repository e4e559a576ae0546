import { constants, existsSync } from "node:fs";
import { mkdir, open, readlink } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { codeOf } from "../text/errors.ts";
import { Refusal } from "./define.ts";
import { type Exceptions, isWithin, locate, realTarget } from "./fence.ts";
import { explain } from "./files.ts";
import { isSecret, type PrivateFiles } from "./private-files.ts";
import { pathOf } from "./sandbox/grants.ts";

type Use<Result> = (target: string) => Promise<Result>;

/** Whether a file's folders are made if they are missing. */
export type Folders = "make" | "find";

/** The file tools' way to the disk: checks a path as the model gave it, and hands over the one to open. */
export interface Access {
  locate(path: string, root: string): Promise<string>;
  file<Result>(path: string, root: string, use: Use<Result>, folders?: Folders): Promise<Result>;
  folder<Result>(path: string, root: string, use: Use<Result>, folders?: Folders): Promise<Result>;
}

export interface AccessRules {
  exceptions: Exceptions;
  /** Refused even inside the workspace. */
  closed?: PrivateFiles;
  /** Folders that are open although they lie in the home. */
  shared: readonly string[];
  /** Whether confined commands run beside the file tools. The default is to assume so wherever they could. */
  confined?: boolean;
}

/** Linux's flag for holding a folder without reading it. Node has no name for it. */
const O_PATH = 0o10000000;

/**
 * A background command could put a link in place of a folder between the check and the use, and so borrow the
 * gateway's reach. So the folder is held open, checked again, and used through its descriptor.
 */
async function holding<Result>(folder: string, folders: Folders, use: Use<Result>): Promise<Result> {
  const hold = () => open(folder, O_PATH | constants.O_DIRECTORY);
  const handle = await hold().catch(async (error: unknown) => {
    if (folders === "find" || codeOf(error) !== "ENOENT") throw error;
    await holding(dirname(folder), folders, (parent) => mkdir(join(parent, basename(folder)), { recursive: true }));
    return hold();
  });
  try {
    const held = `/proc/self/fd/${handle.fd}`;
    if ((await readlink(held)) !== folder) throw new Refusal("Access denied: the path changed while it was in use.");
    return await use(held);
  } finally {
    await handle.close();
  }
}

async function plainly<Result>(folder: string, folders: Folders, use: Use<Result>): Promise<Result> {
  if (folders === "make") await mkdir(folder, { recursive: true });
  return use(folder);
}

export function accessUnder({
  exceptions,
  closed,
  shared,
  confined = existsSync("/proc/self/fd"),
}: AccessRules): Access {
  const inFolder = confined ? holding : plainly;
  const isShared = (target: string): boolean => shared.some((folder) => isWithin(target, folder));
  const named = (exceptions === "all" ? [] : exceptions).flatMap((pattern) => pathOf(pattern) ?? []);
  const isNamed = (target: string, home: string): boolean =>
    named.some((path) => path !== home && isWithin(path, home) && isWithin(target, path));
  const beyond = exceptions === "all" ? exceptions : [...exceptions, ...shared.map(patternFor)];

  async function checked(path: string, root: string): Promise<string> {
    const target = await locate(path, root, beyond);
    if (!closed) return target;
    const realRoot = await realTarget(root);
    const inOwnFolder = [closed.home, closed.guests, closed.desks].some(
      (folder) => folder !== realRoot && isWithin(folder, realRoot) && isWithin(target, folder),
    );
    if (isSecret(target, closed) || (inOwnFolder && !isShared(target) && !isNamed(target, closed.home)))
      throw new Refusal(
        `Access denied: ${path} is private to the gateway.\nNo tool may use it, so do not try another.`,
      );
    return target;
  }

  return {
    locate: checked,
    async file(path, root, use, folders = "find") {
      const target = await checked(path, root);
      return inFolder(dirname(target), folders, (folder) => use(join(folder, basename(target)))).catch(explain(path));
    },
    folder: async (path, root, use, folders = "find") =>
      inFolder(await checked(path, root), folders, use).catch(explain(path)),
  };
}

const patternFor = (folder: string): RegExp => new RegExp(`^${join(folder, "/").replace(/[^\w/]/g, "\\$&")}`);

/** For what the gateway itself saves in a run's folder, where commands may be at work. */
export const INSIDE_ROOT = accessUnder({ exceptions: [], shared: [] });

/** For a run's folder alone, whatever the operator has opened to the file tools, and without the gateway's own files. */
export const insideRootBut = (closed: PrivateFiles): Access => accessUnder({ exceptions: [], closed, shared: [] });
