import { resolve } from "node:path";

/** A path, then at most an ending that takes in all beneath it. */
const PLAIN_PATH =
  /^\^?((?=\\\/)(?:\\\W|\.(?![*+?])|[^\\.*+?()[\]{}|^$])+)(?:\.[*+]|\((?:\?:)?(?:\\\/\|\$|\$\|\\\/)\)|\((?:\?:)?\\\/\.\*\)\?)?\$?$/;

/** The file or folder that a pattern names. Undefined for one such as `\.txt$`, which no mount could express. */
export function pathOf(pattern: RegExp): string | undefined {
  const [, escaped] = PLAIN_PATH.exec(pattern.source) ?? [];
  return escaped && resolve(escaped.replace(/\\(.)/g, "$1"));
}
