import { join } from "node:path";
import { expect } from "vitest";
import { test, writeTo } from "../support/harness.ts";
import { pluginsIn } from "./support.ts";

const SALES = `city,item,price
Oslo,"Desk, oak",100.1
Lima,"A 24"" screen
with stand",0.2

Oslo,Lamp,9
Lima,Pen,
`;

/** Gives a tool's answer, or else its complaint. */
async function csvIn(folder) {
  const { manager, allow, use, root } = await pluginsIn(folder);
  await allow(await manager.installExample());
  return async (text, tool, args) => {
    writeTo(join(root, "a.csv"), text);
    const result = await use(`csv_${tool}`, { path: "a.csv", ...args });
    return result.outcome === "ok" ? JSON.parse(result.text) : result.text;
  };
}

test("the example describes, filters and totals a table, however it was saved", async ({ folder }) => {
  const csv = await csvIn(folder);
  const { rows, columns } = await csv(SALES, "describe");
  expect(rows).toBe(4);
  expect(columns[0]).toMatchObject({ name: "city", type: "text", distinct: 2 });
  expect(columns[2]).toMatchObject({ type: "number", empty: 1, sum: 109.3, min: 0.2, max: 100.1 });

  const cheap = {
    where: [{ column: "price", op: "<", value: "20" }],
    columns: ["item"],
    sort_by: "price",
    limit: null,
  };
  const expected = { matched: 2, columns: ["item"], rows: [['A 24" screen\nwith stand'], ["Lamp"]] };
  const excel = `\uFEFF${SALES.replace(/,(?! )/g, ";")
    .replaceAll(".", ",")
    .replaceAll("\n", "\r\n")}`;
  for (const text of [SALES, excel, SALES.replace(/,(?! )/g, "\t").trimEnd()])
    expect(await csv(text, "rows", cheap)).toEqual(expected);

  expect(
    (await csv(excel.replace("Oslo;Lamp", "OSLO;Lamp"), "totals", { group_by: ["City"], column: "price" })).rows,
  ).toEqual([
    { group: ["Oslo"], count: 2, sum: 109.1, mean: 54.55, min: 9, max: 100.1 },
    { group: ["Lima"], count: 2, sum: 0.2, mean: 0.2, min: 0.2, max: 0.2 },
  ]);
});

test("the example says what it cannot read, and never guesses a total", async ({ folder }) => {
  const csv = await csvIn(folder);
  const sum = { column: "price" };
  expect(await csv(`${SALES}Rome,Ink,n/a`, "totals", sum)).toContain('Line 8: "n/a" in price');
  expect((await csv(`${SALES}Total,,109.3`, "totals", sum)).warning).toContain("Line 8 looks like a row of totals");
  expect(await csv("a;price\nx;1.234", "totals", sum)).toContain("Set decimal");
  expect((await csv("a;price\nx;1.234", "totals", { ...sum, decimal: "," })).rows[0].sum).toBe(1234);
  expect(await csv(`Sales, 2026\n${SALES}`, "describe")).toContain("set skip_lines");
  expect((await csv(`Sales, 2026\n${SALES}`, "describe", { skip_lines: 1 })).rows).toBe(4);
  expect(await csv('a,b\n1,"open\n2,3', "describe")).toContain("Line 2: a quoted cell");
  expect(await csv(SALES, "totals", { column: "cost" })).toContain("The columns are: city, item, price.");
  expect(await csv(SALES, "rows", { limit: "all" })).toContain("Invalid arguments: limit:");
});
