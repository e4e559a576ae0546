import type { JSX } from "preact";

/** A model may have written any of these where text was asked for. */
export type Cell = string | number | boolean | null;

export const textIn = (cell: Cell | undefined): string => String(cell ?? "");

const FIGURE = /^[-+−$€£¥]*\d[\d.,]* ?[%€]?$/;

export function Table({ columns, rows }: { columns: readonly Cell[]; rows: readonly Cell[][] }): JSX.Element {
  const holdsFigures = (column: number): boolean => {
    const filled = rows.map((row) => textIn(row[column])).filter(Boolean);
    return filled.length > 0 && filled.every((text) => FIGURE.test(text));
  };
  const figures = columns.map((_, column) => holdsFigures(column));
  return (
    <div class="data-table">
      <table>
        <thead>
          <tr>
            {columns.map((cell, column) => (
              <th class={figures[column] ? "number" : undefined} dir="auto">
                {textIn(cell)}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>
              {row.map((cell, column) => (
                <td class={figures[column] ? "number" : undefined} dir="auto">
                  {textIn(cell)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
