import { structuredPatch } from "diff";
import { counted, formatSize } from "../../../text/amounts.ts";
import { clip } from "../../../text/clip.ts";
import { dim, type Page, styled, type Text } from "./page.ts";

const SHORT = { lines: 8, alike: 5, changes: 24, characters: 400 };

/** Texts that differ in more lines than this have little in common, and finding it takes long. */
const MAX_EDITS = 2000;

const linesOf = (text: string): string[] => text.trimEnd().replaceAll("\t", "    ").split(/\r?\n/);

function sayCut(page: Page, lines: readonly string[], shown: readonly string[], size: string): void {
  if (shown.length < lines.length || shown.some((line, index) => line !== lines[index]))
    page.line(dim(`… ${size} in all. --full shows it.`));
}

const shortened = (lines: readonly string[], count: number): string[] =>
  lines.slice(0, count).map((line) => clip(line, SHORT.characters));

/** What a person, a model or a tool wrote, behind a bar that it cannot leave. `mark` stands for the first bar. */
export function quote(page: Page, text: string, full: boolean | undefined, mark = "│"): void {
  const lines = linesOf(text);
  const shown = full ? lines : shortened(lines, SHORT.lines);
  for (const [index, line] of shown.entries())
    page.line(text ? line : dim("(empty)"), dim(`${index > 0 ? "│" : mark} `), dim("│ "));
  sayCut(page, lines, shown, `${counted(lines.length, "line")}, ${formatSize(Buffer.byteLength(text))}`);
}

function changedLines(a: string[], b: string[]): string[] {
  const whole = (lines: string[]): string => lines.map((line) => `${line}\n`).join("");
  const patch = structuredPatch("a", "b", whole(a), whole(b), "", "", { context: 1, maxEditLength: MAX_EDITS });
  if (!patch) return [...a.map((line) => `-${line}`), ...b.map((line) => `+${line}`)];
  return patch.hunks.flatMap(({ lines }, index) => (index > 0 ? ["⋮", ...lines] : lines));
}

/** Of a long stretch with one sign only the start is kept, or what A has lost would crowd out what B has gained. */
function thinned(lines: readonly string[]): string[] {
  let alike = 0;
  return lines.flatMap((line, index) => {
    alike = line[0] === lines[index - 1]?.[0] ? alike + 1 : 0;
    return alike < SHORT.alike ? line : alike === SHORT.alike ? "⋮" : [];
  });
}

/** The lines that only A has, with `-`, and those that only B has, with `+`. */
export function quoteChange(page: Page, a: string | null, b: string | null, full: boolean | undefined): void {
  const lines = changedLines(a ? linesOf(a) : [], b ? linesOf(b) : []);
  if (lines.length === 0) page.line(dim("They differ only in white space."));
  const shown = full ? lines : shortened(thinned(lines), SHORT.changes);
  for (const line of shown) {
    const sign = line.charAt(0);
    const paint = (text: string): Text => styled(sign === "-" ? "red" : sign === "+" ? "green" : "dim", text);
    const lead = paint(`${sign === " " ? "│" : sign} `);
    page.line(paint(line.slice(1)), lead, lead);
  }
  sayCut(page, lines, shown, counted(lines.length, "line"));
}
