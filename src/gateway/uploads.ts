import { extname } from "node:path";
import { firstCodePoints } from "../text/clip.ts";
import { writeNew } from "../tools/files.ts";

/** Where people's files go, in a run's folder. */
export const UPLOADS = "uploads";

/** Letters, digits and a few marks: nothing that a path or a shell would read as more than a name. */
function plainName(name: string): { stem: string; extension: string } {
  const plain = name.replace(/^.*[/\\]/s, "").replace(/[^\p{L}\p{N}\p{M}._-]+/gu, "_");
  const extension = /^\.\w{1,10}$/.test(extname(plain)) ? extname(plain) : "";
  const stem = plain.slice(0, plain.length - extension.length).replace(/^[.-]+/, "");
  return { stem: firstCodePoints(stem, 55) || "file", extension };
}

/** Resolves with the name that it got. */
export function saveUnderFreeName(folder: string, name: string, bytes: Buffer): Promise<string> {
  const { stem, extension } = plainName(name);
  return writeNew(folder, stem, extension, bytes);
}
