import { randomUUID } from "node:crypto";
import { createReadStream, type Stats } from "node:fs";
import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import type { ServerResponse } from "node:http";
import { extname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { codeOf } from "../../text/errors.ts";
import type { Upload } from "../channel.ts";

const KEEP_MS = 24 * 3_600_000;
const MAX_HELD_BYTES = 64 * 2 ** 20;

/** None of these can hold a script that a browser runs, which is why HTML and SVG are missing. */
const TYPES: Readonly<Record<string, string>> = {
  ".jpg": "image/jpeg",
  ".jpeg": "image/jpeg",
  ".png": "image/png",
  ".gif": "image/gif",
  ".webp": "image/webp",
  ".bmp": "image/bmp",
  ".mp3": "audio/mpeg",
  ".m4a": "audio/mp4",
  ".ogg": "audio/ogg",
  ".wav": "audio/wav",
  ".mp4": "video/mp4",
  ".webm": "video/webm",
  ".pdf": "application/pdf",
  ".csv": "text/csv",
  ".md": "text/markdown",
  ".txt": "text/plain",
};

export function mimeOf(name: string): string {
  return TYPES[extname(name).toLowerCase()] ?? "application/octet-stream";
}

const isExpired = ({ mtimeMs }: Pick<Stats, "mtimeMs">): boolean => Date.now() - mtimeMs > KEEP_MS;

function unlessMissing(error: unknown): undefined {
  if (codeOf(error) !== "ENOENT") throw error;
  return undefined;
}

function disposition(name: string): string {
  // RFC 8187 reserves these four as well.
  const encoded = encodeURIComponent(name).replace(/['()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`);
  return `attachment; filename*=UTF-8''${encoded}`;
}

function writeHead(response: ServerResponse, name: string, size: number): void {
  response.writeHead(200, {
    "content-type": mimeOf(name),
    "content-length": size,
    "content-disposition": disposition(name),
    // The model chose these bytes, and a page that ran here would have the gateway's own origin.
    "content-security-policy": "sandbox; default-src 'none'",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
  });
}

/** The files that one channel has sent. */
export interface Downloads {
  save(id: string, file: Upload): Promise<void>;
  /** Resolves with false, and writes nothing, if there is no such file. */
  serve(id: string, response: ServerResponse): Promise<boolean>;
  deleteExpired(): Promise<void>;
}

/** A folder for each channel, so that one's token opens none of another's files. */
export const folderOf = (mediaFolder: string, channel: string): string =>
  join(mediaFolder, `pico-${encodeURIComponent(channel)}`);

/** For a gateway that may store nothing. The oldest file makes way for a new one. */
export class HeldDownloads implements Downloads {
  readonly #files = new Map<string, Upload & { mtimeMs: number }>();

  async save(id: string, file: Upload): Promise<void> {
    this.#files.delete(id);
    let size = [...this.#files.values()].reduce((sum, { bytes }) => sum + bytes.length, file.bytes.length);
    for (const [older, { bytes }] of this.#files) {
      if (size <= MAX_HELD_BYTES) break;
      this.#files.delete(older);
      size -= bytes.length;
    }
    this.#files.set(id, { ...file, mtimeMs: Date.now() });
  }

  async serve(id: string, response: ServerResponse): Promise<boolean> {
    const file = this.#files.get(id);
    if (!file || isExpired(file)) return false;
    writeHead(response, file.name, file.bytes.length);
    response.end(file.bytes);
    return true;
  }

  async deleteExpired(): Promise<void> {
    for (const [id, file] of this.#files) if (isExpired(file)) this.#files.delete(id);
  }
}

/** Each file is `<id>`, with its name in `<id>.name`, so that no name is ever a path. */
export class SavedDownloads implements Downloads {
  constructor(private readonly folder: string) {}

  async save(id: string, { name, bytes }: Upload): Promise<void> {
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
    await this.#write(`${id}.name`, name);
    await this.#write(id, bytes);
  }

  /** By a rename, since a client may be reading what an earlier try wrote. */
  async #write(entry: string, data: string | Uint8Array): Promise<void> {
    const draft = join(this.folder, `${randomUUID()}.part`);
    await writeFile(draft, data, { mode: 0o600 });
    await rename(draft, join(this.folder, entry));
  }

  async serve(id: string, response: ServerResponse): Promise<boolean> {
    const path = join(this.folder, id);
    const found = await Promise.all([stat(path), readFile(`${path}.name`, "utf8")]).catch(unlessMissing);
    if (!found || isExpired(found[0])) return false;
    const [{ size }, name] = found;
    writeHead(response, name, size);
    await pipeline(createReadStream(path), response);
    return true;
  }

  async remove(id: string): Promise<void> {
    for (const entry of [id, `${id}.name`]) await rm(join(this.folder, entry), { force: true });
  }

  async deleteExpired(): Promise<void> {
    for (const entry of (await readdir(this.folder).catch(unlessMissing)) ?? []) {
      const path = join(this.folder, entry);
      const stats = await stat(path).catch(unlessMissing);
      if (stats && isExpired(stats)) await rm(path, { force: true });
    }
  }
}
