import { chmod, chown, mkdir, readFile, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { messageOf } from "../text/errors.ts";

/** What a file is to become. Nothing is written until `writeDrafts`. */
export interface Draft {
  path: string;
  /** Without the byte-order mark, which the file keeps if it has one. */
  text: string;
  /** Absent if there is no such file yet. */
  before?: string;
  /** Without it, a file keeps its mode. */
  mode?: number;
}

interface Rewrite extends Pick<Draft, "mode"> {
  exists: boolean;
  change(text: string): string;
  /** Throws if the new text could not be read. */
  verify(path: string, text: string): Promise<unknown>;
}

const markOf = (text = ""): string => (text.startsWith("\uFEFF") ? "\uFEFF" : "");

const cannotSave = (path: string, error: unknown): Error => new Error(`Cannot save ${path}: ${messageOf(error)}`);

export async function draftOf(path: string, { exists, mode, change, verify }: Rewrite): Promise<Draft> {
  try {
    const before = exists ? await readFile(path, "utf8") : undefined;
    const text = change(before?.slice(markOf(before).length) ?? "");
    await verify(path, text);
    return { path, text, before, mode };
  } catch (error) {
    throw cannotSave(path, error);
  }
}

/** The file is replaced whole or not at all, and a link to it stays a link. */
async function replace({ path, before, mode }: Draft, content: string): Promise<void> {
  const exists = before !== undefined;
  const target = exists ? await realpath(path) : path;
  const scratch = `${target}.${process.pid}.tmp`;
  try {
    await mkdir(dirname(target), { recursive: true, mode: 0o700 });
    await writeFile(scratch, content, { mode: 0o600, flush: true });
    const old = await stat(exists ? target : dirname(target));
    if (exists) await chmod(scratch, mode ?? old.mode);
    // Under sudo, the service's own user must still be able to read it.
    if (process.getuid?.() === 0) await chown(scratch, old.uid, old.gid);
    await rename(scratch, target);
  } catch (error) {
    await rm(scratch, { force: true }).catch(() => {});
    throw cannotSave(path, error);
  }
}

/** In order. If one fails, those before it are put back: a new key must not stay beside the old address. */
export async function writeDrafts([first, ...rest]: readonly Draft[]): Promise<void> {
  if (!first) return;
  await replace(first, markOf(first.before) + first.text);
  try {
    await writeDrafts(rest);
  } catch (error) {
    await (first.before === undefined ? rm(first.path) : replace(first, first.before));
    throw error;
  }
}
