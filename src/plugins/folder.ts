import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { codeOf } from "../text/errors.ts";

/** Under `data`, which is closed to tools, so that an agent can grant itself nothing. */
export const pluginFolder = (home: string): string => join(home, "data", "plugins");

export async function namesIn(folder: string): Promise<string[]> {
  const files = await readdir(folder).catch((error: unknown) => {
    if (codeOf(error) === "ENOENT") return [];
    throw error;
  });
  return files.flatMap((file) => /^(.+)\.json$/.exec(file)?.[1] ?? []).sort();
}
