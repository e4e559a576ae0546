import { writeFile } from "node:fs/promises";
import { extname, join } from "node:path";
import { firstCodePoints } from "../text/clip.ts";
import { codeOf } from "../text/errors.ts";

/** Where people's files go, in a run's folder. */
export const UPLOADS = "uploads";

/** Letters, digits and a few marks: nothing that a path or a shell would read as more than a name. */
function plainName(name: string): { stem: string; extension: string } {
  const plain = name.replace(/^.*[/\\]/s, "").replace(/[^\p{L}\p{N}\p{M}._-]+/gu, "_");
  const extension = /^\.\w{1,10}$/.test(extname(plain)) ? extname(plain) : "";
  const stem = plain.slice(0, plain.length - extension.length).replace(/^[.-]+/, "");
  return { stem: firstCodePoints(stem, 55) || "file", extension };
}

/** Resolves with the name that it got. A file that is there already is never replaced. */
export async function saveUnderFreeName(folder: string, name: string, bytes: Buffer): Promise<string> {
  const { stem, extension } = plainName(name);
  for (let copy = 1; ; copy++) {
    const free = `${stem}${copy > 1 ? `-${copy}` : ""}${extension}`;
    try {
      await writeFile(join(folder, free), bytes, { flag: "wx" });
      return free;
    } catch (error) {
      if (codeOf(error) !== "EEXIST") throw error;
    }
  }
}
