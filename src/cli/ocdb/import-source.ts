import { lstat, readFile, stat } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import * as zlib from "node:zlib";
import { MAX_IMPORT_BYTES } from "../../client/limits.ts";
import { isObject } from "../../run/messages.ts";
import { formatSize } from "../../text/amounts.ts";
import { codeOf, messageOf } from "../../text/errors.ts";
import { parsedJson } from "../../text/json.ts";

const EVENTS = "events.jsonl";
const BUNDLED = ["tools.json", "system-prompt.txt", "prompts.json"];

function unpacked(path: string, bytes: Buffer): Buffer {
  // Node has it from 22.15.
  const { zstdDecompressSync } = zlib as { zstdDecompressSync?: (bytes: Buffer, options: object) => Buffer };
  if (zstdDecompressSync) return zstdDecompressSync(bytes, { maxOutputLength: MAX_IMPORT_BYTES });
  throw new Error(`this Node cannot unpack zstd. Run \`zstd -d\` on ${basename(path)}, and import the result.`);
}

/** Undefined if there is no such file. Not strict: a crash can leave half a character, which costs only its line. */
async function textIn(path: string): Promise<string | undefined> {
  try {
    if ((await stat(path)).size > MAX_IMPORT_BYTES)
      throw new Error(`it is larger than ${formatSize(MAX_IMPORT_BYTES)}. Split it, and import the parts.`);
    const bytes = await readFile(path);
    return new TextDecoder().decode(path.endsWith(".zst") ? unpacked(path, bytes) : bytes);
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw new Error(`Cannot read ${path}: ${messageOf(error)}`);
  }
}

const companionLine = (companion: string, content: unknown): string => `\n${JSON.stringify({ companion, content })}`;

async function companion(name: string, path: string): Promise<string> {
  // A link in someone else's bundle could bring any file of this machine into a prompt.
  if ((await lstat(path).catch(() => undefined))?.isFile() === false)
    throw new Error(`${path} is not a plain file. Put a copy in its place, or move it away to import without it.`);
  const text = await textIn(path);
  if (!text?.trim()) return "";
  const content = name.endsWith(".json") ? parsedJson(text) : text;
  if (content === undefined)
    throw new Error(`${path} is not valid JSON. Mend it, or move it away to import without it.`);
  return companionLine(name, content);
}

/** PicoClaw's older sessions are one JSON document. */
function asLines(path: string, text: string): string {
  const document = parsedJson(text);
  if (document === undefined && /^\{\s*\n/.test(text)) throw new Error(`${path} is not valid JSON.`);
  if (document === undefined) return text;
  if (!isObject(document) || !Array.isArray(document.messages))
    throw new Error(
      `${path} holds no session. Name a session's .jsonl file, a trajectory bundle's folder or an export.`,
    );
  const { messages, ...meta } = document;
  return messages.map((message) => JSON.stringify(message)).join("\n") + companionLine("meta.json", meta);
}

/** The one text to send for a file or a bundle. The files beside it follow as lines, so its own keep their numbers. */
export async function readImportSource(path: string): Promise<string> {
  const isFolder = (await stat(path).catch(() => undefined))?.isDirectory();
  const file = isFolder ? join(path, EVENTS) : path;
  const text = await textIn(file);
  if (text === undefined)
    throw new Error(
      isFolder
        ? `${path} has no ${EVENTS}, so it is not a trajectory bundle. Name a file in it.`
        : `There is no file ${path}.`,
    );
  if (!text.trim()) return text;
  if (basename(file) === EVENTS)
    return text + (await Promise.all(BUNDLED.map((name) => companion(name, join(dirname(file), name))))).join("");
  if (!file.endsWith(".jsonl")) return asLines(file, text);
  return text + (await companion("meta.json", file.replace(/\.jsonl$/, ".meta.json")));
}
