import { escapeControls } from "./controls.ts";

const longestRun = (text: string): number =>
  (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);

/** Markdown for somebody else's words on one line. As code, they can become neither markup nor a mention. */
export function code(text: string): string {
  const marks = "`".repeat(longestRun(text) + 1);
  return `${marks} ${escapeControls(text).trim() || "?"} ${marks}`.replace(/^` (.*) `$/, "`$1`");
}

/** The same for many lines. Nothing in them can close the block. */
export function fenced(text: string, language = ""): string {
  const fence = "`".repeat(Math.max(3, longestRun(text) + 1));
  return `${fence}${language}\n${text}\n${fence}`;
}
