import * as z from "zod/mini";
import type { Tool } from "../../run/tool.ts";
import { defineTool, string } from "../define.ts";

/* These only check their arguments. The console draws each call from the record, so it is there after a reload. */

const SHOWING = { reach: "own_chat", repeatable: true } as const;

const SHOWN = "It is shown to the person. Do not repeat what it says.";

/** Models write a figure as a number, and an empty cell as null. */
const cell = (description: string) =>
  z.pipe(
    z.transform((value) => (typeof value === "object" ? (value ?? "") : value === undefined ? value : String(value))),
    string(description).check(z.maxLength(2000)),
  );

const list = <Item extends z.ZodMiniType>(item: Item, max: number, description: string) =>
  z.array(item).check(z.minLength(1), z.maxLength(max), z.describe(description));

const metric = z.object({
  label: cell("What is measured."),
  value: cell("With its unit."),
  note: z.optional(cell("Such as the change since last time.")),
});

const step = z.object({ title: cell("A few words."), detail: z.optional(cell("A sentence or two.")) });

const NEEDS = { metrics: ["metrics"], table: ["columns", "rows"], steps: ["steps"] } as const;

export const widgetTool: Tool = defineTool({
  ...SHOWING,
  name: "show_widget",
  description: "Show the person metric cards, a table or numbered steps. All text in it is plain.",
  parameters: {
    kind: z.enum(["metrics", "table", "steps"]),
    title: z.optional(string("A heading.")),
    metrics: z.optional(list(metric, 12, "For metrics.")),
    columns: z.optional(list(cell("A heading."), 20, "For a table.")),
    rows: z.optional(list(z.array(cell("A cell.")), 200, "For a table, each with a cell for every column.")),
    steps: z.optional(list(step, 30, "For steps.")),
  },
  async run(args) {
    const { kind, columns = [], rows = [] } = args;
    const missing = NEEDS[kind].filter((key) => !args[key]);
    if (missing.length > 0) return { outcome: "invalid", text: `The kind ${kind} needs ${missing.join(" and ")}.` };
    const odd = kind === "table" ? rows.findIndex((row) => row.length !== columns.length) : -1;
    if (odd < 0) return SHOWN;
    return {
      outcome: "invalid",
      text: `Row ${odd + 1} does not have one cell for each of the ${columns.length} columns.`,
    };
  },
});

export const visualTool: Tool = defineTool({
  ...SHOWING,
  name: "show_visual",
  description:
    "Show the person an interactive HTML page. It has no network and no storage, so put all script, style and data in it, and use no library or web font.",
  parameters: {
    title: string("A heading.").check(z.regex(/\S/), z.maxLength(200)),
    html: string("The page.").check(z.regex(/\S/), z.maxLength(500_000)),
  },
  run: async () => SHOWN,
});

export const actionsTool: Tool = defineTool({
  ...SHOWING,
  name: "show_actions",
  description: "Offer buttons for next steps. It does not wait: a click sends the person's next message.",
  parameters: {
    actions: list(
      z.object({
        label: string("A few words.").check(z.regex(/\S/), z.maxLength(80)),
        message: z.optional(cell("What a click sends, if not the label.")),
      }),
      6,
      "The likeliest first.",
    ),
  },
  run: async () => "The buttons are shown. Now end your turn with a short answer.",
});
