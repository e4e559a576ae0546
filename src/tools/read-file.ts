import { constants } from "node:fs";
import type { FileHandle } from "node:fs/promises";
import type { Tool, ToolContext } from "../run/tool.ts";
import type { Access } from "./access.ts";
import { defineTool, integer, path } from "./define.ts";
import { withFile } from "./files.ts";

const NEWLINE = 0x0a;
const common = { name: "read_file", reach: "read_files", repeatable: true } as const;

/** Longer than a secret. */
const MARGIN = 1024;

/** About `length` bytes, ending neither inside a character nor inside a secret, whose halves would not be masked. */
async function readBytes(
  file: FileHandle,
  size: number,
  offset: number,
  length: number,
  { redact }: ToolContext,
): Promise<Buffer> {
  const room = Buffer.alloc(Math.max(0, Math.min(length + MARGIN, size - offset)));
  const bytes = room.subarray(0, (await file.read(room, 0, room.length, offset)).bytesRead);
  if (bytes.includes(0)) throw new Error("This is not UTF-8 text: it holds NUL bytes.");
  const continues = (index: number): boolean => ((bytes[index] ?? 0) & 0xc0) === 0x80;
  const cutsSecret = (index: number): boolean => {
    const [before, after] = [bytes.toString("utf8", Math.max(0, index - MARGIN), index), bytes.toString("utf8", index)];
    return redact(before) + redact(after) !== redact(before + after);
  };
  let end = Math.min(length, bytes.length);
  while (end > 0 && continues(end)) end--;
  // A length shorter than one character still has to make progress.
  while (end < bytes.length && (end === 0 || continues(end) || cutsSecret(end))) end++;
  return bytes.subarray(0, end);
}

async function offsetOfLine(file: FileHandle, line: number, signal: AbortSignal): Promise<number> {
  const block = Buffer.alloc(65_536);
  let offset = 0;
  for (let left = line - 1; left > 0; ) {
    signal.throwIfAborted();
    const bytes = block.subarray(0, (await file.read(block, 0, block.length, offset)).bytesRead);
    if (bytes.length === 0) break;
    let used = 0;
    while (left > 0 && used < bytes.length) {
      const end = bytes.indexOf(NEWLINE, used);
      used = end < 0 ? bytes.length : end + 1;
      if (end >= 0) left--;
    }
    offset += used;
  }
  return offset;
}

export function readFileTool(access: Access, mode: "bytes" | "lines", maxBytes: number): Tool {
  async function reading(
    given: string,
    { root }: ToolContext,
    read: (file: FileHandle, size: number) => Promise<string>,
  ): Promise<string> {
    return access.file(given, root, (target) => withFile(target, constants.O_RDONLY, read));
  }
  const description = `Read a text file, up to ${maxBytes} bytes at a time. The first line of the result says whether there is more.`;
  const decoder = new TextDecoder();

  if (mode === "bytes") {
    return defineTool({
      ...common,
      description,
      parameters: {
        path: path(),
        offset: integer(0, "The byte to start at."),
        length: integer(1, "The most bytes to read."),
      },
      run: ({ path: given, offset = 0, length = maxBytes }, context) =>
        reading(given, context, async (file, size) => {
          const bytes = await readBytes(file, size, offset, Math.min(length, maxBytes), context);
          const end = offset + bytes.length;
          const head =
            end < size
              ? `[TRUNCATED at byte ${end} of ${size}. Go on with offset=${end}]`
              : `[END OF FILE, ${size} bytes]`;
          return `${head}\n${decoder.decode(bytes)}`;
        }),
    });
  }
  return defineTool({
    ...common,
    description,
    parameters: {
      path: path(),
      start_line: integer(1, "The line to start at, from 1."),
      max_lines: integer(1, "The most lines to read."),
    },
    run: ({ path: given, start_line = 1, max_lines = Number.POSITIVE_INFINITY }, context) =>
      reading(given, context, async (file, size) => {
        const offset = await offsetOfLine(file, start_line, context.signal);
        const bytes = await readBytes(file, size, offset, maxBytes, context);
        const all = decoder.decode(bytes).split(/(?<=\n)/);
        const atEnd = offset + bytes.length >= size;
        const lastIsCut = !atEnd && bytes.at(-1) !== NEWLINE;
        const lines = all.slice(0, Math.min(max_lines, Math.max(1, all.length - Number(lastIsCut))));
        const cut = lastIsCut && all.length === 1 ? ` Line ${start_line} is cut at ${maxBytes} bytes.` : "";
        const more = !atEnd || lines.length < all.length;
        const head = more
          ? `[TRUNCATED.${cut} Go on with start_line=${start_line + lines.length}]`
          : `[END OF FILE, ${size} bytes]`;
        return `${head}\n${lines.join("")}`;
      }),
  });
}
