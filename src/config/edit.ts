import { mkdir, readFile, realpath, rename, rm, stat, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { applyEdits, type JSONPath, modify } from "jsonc-parser";
import { readJson } from "./files.ts";
import { CONFIG_VERSION } from "./upgrade.ts";

/** Undefined as the value removes the key. In a list, the index -1 appends. */
export type Change = readonly [path: JSONPath, value: unknown];

/**
 * Changes the text and not what was read from it, so that comments, layout and unknown keys survive, and nothing
 * from the environment can end up in the file.
 */
export async function editConfig(path: string, changes: readonly Change[]): Promise<void> {
  const { document } = await readJson(path);
  const target = document ? await realpath(path) : path;
  const source = document ? await readFile(target, "utf8") : `{\n  "version": ${CONFIG_VERSION}\n}\n`;
  const mark = source.startsWith("\uFEFF") ? "\uFEFF" : "";
  const indent = /^[ \t]+(?=")/m.exec(source)?.[0] ?? "  ";
  const formattingOptions = { insertSpaces: !indent.includes("\t"), tabSize: indent.length };
  const text = changes.reduce(
    (before, [at, value]) => applyEdits(before, modify(before, at, value, { formattingOptions })),
    source.slice(mark.length),
  );
  await mkdir(dirname(target), { recursive: true, mode: 0o700 });
  const draft = `${target}.${process.pid}.tmp`;
  try {
    await writeFile(draft, mark + text, { mode: document ? (await stat(target)).mode : 0o600, flush: true });
    await readJson(draft);
    await rename(draft, target);
  } finally {
    await rm(draft, { force: true });
  }
}
