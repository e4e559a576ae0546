import { dsvFormat } from "d3-dsv";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { counted } from "../../text/amounts.ts";
import { Table } from "./table.tsx";

const MAX_ROWS = 500;
const MAX_COLUMNS = 100;
const SAMPLE_LENGTH = 10_000;

/** Excel's own way to name the delimiter. */
const HINT = /^sep=(.)\r?\n/i;

/** How many rows agree on a number of cells, if this parts them at all. */
function evenness(sample: string, delimiter: string): number {
  const widths = dsvFormat(delimiter)
    .parseRows(sample)
    .flatMap(({ length }) => (length > 1 ? length : []));
  return Math.max(0, ...[...new Set(widths)].map((width) => widths.filter((each) => each === width).length));
}

/** Spreadsheets write semicolons wherever the comma is the decimal mark, so in a tie the comma loses. */
function delimiterOf(text: string): string {
  const sample = text.slice(0, SAMPLE_LENGTH);
  const [likeliest = ","] = ["\t", ";", ","].sort((a, b) => evenness(sample, b) - evenness(sample, a));
  return HINT.exec(text)?.[1] ?? likeliest;
}

export function Sheet({ text, delimiter }: { text: string; delimiter?: string }): JSX.Element {
  const all = useMemo(() => dsvFormat(delimiter ?? delimiterOf(text)).parseRows(text.replace(HINT, "")), [text]);
  const [columns = [], ...rows] = all.slice(0, MAX_ROWS + 1).map((row) => row.slice(0, MAX_COLUMNS));
  const cut = all.length > MAX_ROWS + 1 || all.some((row) => row.length > MAX_COLUMNS);
  return (
    <>
      <Table columns={columns} rows={rows} />
      {cut && (
        <p class="muted small">
          It has {counted(all.length - 1, "row")}. At most {MAX_ROWS} rows and {MAX_COLUMNS} columns are shown.
        </p>
      )}
    </>
  );
}
