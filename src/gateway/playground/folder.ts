import { constants, type Stats } from "node:fs";
import { link, lstat, mkdir, readdir, rm, unlink } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { MAX_FILE_BYTES } from "../../client/limits.ts";
import { Refusal } from "../../debug/refusal.ts";
import { formatSize } from "../../text/amounts.ts";
import { codeOf, messageOf } from "../../text/errors.ts";
import { type Folders, INSIDE_ROOT } from "../../tools/access.ts";
import { withFile } from "../../tools/files.ts";
import { saveUnderFreeName, UPLOADS } from "../uploads.ts";

export interface Found {
  path: string;
  stats: Stats;
}

/** A command can unpack or install many thousands, and the list is read after each of its calls. */
const MAX_LISTED = 1000;

/** Folders that programs keep for themselves, and that would crowd all else out. */
const TOOLS_OWN = /^(\.|(node_modules|__pycache__|venv)$)/;

const statsOf = (path: string): Promise<Stats | undefined> => lstat(path).catch(() => undefined);

function checked(path: string): string {
  const names = path.split("/");
  if (names.some((name) => ["", ".", ".."].includes(name) || name.includes("\0") || Buffer.byteLength(name) > 255))
    throw new Refusal("invalid", `${JSON.stringify(path)} is not a path inside the workspace, such as notes/plan.md.`);
  // A file may be named `~`.
  return `./${path}`;
}

/** A conversation's folder, for the person. Commands may be at work in it, so no link is trusted and none is listed. */
export class Folder {
  constructor(private readonly root: string) {}

  /** The uploads, and then the shallowest first. */
  async list(): Promise<{ found: Found[]; complete: boolean }> {
    const found: Found[] = [];
    const folders = [UPLOADS, "."];
    let seen = 0;
    for (const folder of folders) {
      const look = async (held: string): Promise<void> => {
        for (const name of (await readdir(held)).sort()) {
          if (++seen > MAX_LISTED) return;
          const stats = await statsOf(join(held, name));
          const path = join(folder, name);
          if (stats?.isFile()) found.push({ path, stats });
          else if (stats?.isDirectory() && path !== UPLOADS && !TOOLS_OWN.test(name)) folders.push(path);
        }
      };
      if (!(await statsOf(join(this.root, folder)))?.isDirectory()) continue;
      // It may go, or become a link, meanwhile.
      await INSIDE_ROOT.folder(`./${folder}`, this.root, look).catch(() => {});
      if (seen > MAX_LISTED) return { found, complete: false };
    }
    return { found, complete: true };
  }

  async add(name: string, bytes: Buffer): Promise<Found> {
    await mkdir(this.root, { recursive: true, mode: 0o700 });
    return this.#in(UPLOADS, "make", async (held) => {
      const saved = await saveUnderFreeName(held, name, bytes);
      return { path: join(UPLOADS, saved), stats: await lstat(join(held, saved)) };
    });
  }

  read(path: string): Promise<Buffer> {
    return this.#existing(path, (target) =>
      withFile(target, constants.O_RDONLY, (file, size) => {
        if (size <= MAX_FILE_BYTES) return file.readFile();
        const limit = formatSize(MAX_FILE_BYTES);
        throw new Refusal("oversized", `${path} is larger than ${limit}. On the gateway it is in ${this.root}.`);
      }),
    );
  }

  move(path: string, to: string): Promise<void> {
    const folder = dirname(checked(to));
    return this.#existing(path, (source) =>
      this.#in(folder, "make", async (held) => {
        if (to === path) return;
        // A rename would replace a file that has appeared since any check.
        await link(source, join(held, basename(to))).catch((error: unknown) => {
          throw codeOf(error) === "EEXIST" ? new Refusal("impossible", `${to} exists already.`) : error;
        });
        await unlink(source);
      }),
    );
  }

  delete(path: string): Promise<void> {
    return this.#existing(path, unlink);
  }

  remove(): Promise<void> {
    return rm(this.root, { recursive: true, force: true, maxRetries: 5 });
  }

  async #existing<Result>(path: string, use: (target: string) => Promise<Result>): Promise<Result> {
    const missing = new Refusal("unknown", `There is no file ${path} in the workspace.`);
    const inFolder = async (held: string): Promise<Result> => {
      const target = join(held, basename(path));
      if (!(await statsOf(target))?.isFile()) throw missing;
      return use(target);
    };
    return this.#in(dirname(checked(path)), "find", inFolder, missing);
  }

  /** `unreachable` is thrown in place of whatever keeps the folder from being opened. */
  async #in<Result>(
    folder: string,
    folders: Folders,
    use: (held: string) => Promise<Result>,
    unreachable?: Refusal,
  ): Promise<Result> {
    let reached = false;
    const inside = (held: string): Promise<Result> => {
      reached = true;
      return use(held);
    };
    return INSIDE_ROOT.folder(folder, this.root, inside, folders).catch((error: unknown) => {
      throw reached ? error : (unreachable ?? new Refusal("invalid", messageOf(error)));
    });
  }
}
