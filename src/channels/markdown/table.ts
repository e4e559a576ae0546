import type { Tokens } from "marked";
import { BLANK, type Line, plainLines, plainSpans } from "../../text/rich.ts";
import { linesOfSpans, spansOf } from "./inline.ts";

/** About what a phone shows of a code block before it wraps. */
const MAX_GRID_WIDTH = 48;

const cellCount = (row: string): number =>
  row
    .trim()
    .replace(/^\||(?<!\\)\|$/g, "")
    .split(/(?<!\\)\|/).length;

/** Chats have no tables. A narrow one is aligned in a code block; a wide one becomes a list of records. */
export function tableLines({ header, rows, raw }: Tokens.Table): Line[] {
  // Cells beyond the header's have been dropped, and a `|` in code is enough to make some.
  if (raw.split("\n").some((row) => cellCount(row) > header.length))
    return plainLines(raw.trimEnd(), { codeBlock: "" });
  const grid = [header, ...rows].map((row) =>
    row.map((cell) => plainSpans(spansOf(cell.tokens)).replaceAll("\n", " ")),
  );
  const widths = header.map((_, column) => grid.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0));
  const [labels = [], ...body] = grid;

  if (body.length === 0 || widths.reduce((sum, width) => sum + width + 2, -2) <= MAX_GRID_WIDTH) {
    const aligned = (row: string[]): string =>
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join("  ")
        .trimEnd();
    return plainLines([labels, widths.map((width) => "-".repeat(width)), ...body].map(aligned).join("\n"), {
      codeBlock: "",
    });
  }
  return rows.flatMap((row, index) => [
    ...(index > 0 ? [BLANK] : []),
    ...row.flatMap((cell, column) =>
      linesOfSpans([{ text: labels[column] ? `${labels[column]}: ` : "", bold: true }, ...spansOf(cell.tokens)]),
    ),
  ]);
}
