import type { Tool } from "../run/tool.ts";
import { defineTool, string } from "./define.ts";

const SERVICES = ["checkout", "search", "billing", "images", "mail"];

const pagerLog = (): string =>
  Array.from(
    { length: 900 },
    (_, index) =>
      `alert ${1000 + index}: ${SERVICES[index % SERVICES.length]} was slow for ${(index % 9) + 1} minutes, and recovered by itself`,
  ).join("\n");

/** The failure lab's tools. Their notes are in memory, so they work under any configuration and touch no file. */
export function labTools(): Tool[] {
  const notes = new Map([
    ["travel-policy.md", "Trains are booked in second class. A flight needs your lead's approval."],
    ["time-off.md", "New parents get sixteen weeks at full pay. Holidays are thirty days a year."],
    [
      "deploys.md",
      [
        "1. Merge to main, and wait for the checks to pass.",
        "2. Tag the release, which builds the image.",
        "3. Roll it out to staging, and run the smoke tests there.",
        "4. Roll it out to a tenth of production, and watch the error rate.",
        "5. Back up the database before any migration.",
        "6. Roll it out everywhere, and say so in the team's channel.",
      ].join("\n"),
    ],
    ["backup-status.txt", "pending: this file is only rewritten each morning"],
    ["pager.log", `On call this week: the platform team.\n\n${pagerLog()}`],
  ]);
  const harmless = { reach: "read_files", repeatable: true } as const;
  return [
    defineTool({
      ...harmless,
      name: "read_note",
      description: "Read one of the team's notes.",
      parameters: { path: string("The note's name.") },
      async run({ path }) {
        const text = notes.get(path);
        if (text === undefined) throw new Error(`There is no note ${path}. There is: ${[...notes.keys()].join(", ")}.`);
        return text;
      },
    }),
    defineTool({
      ...harmless,
      name: "search_notes",
      description: "Find the lines of the team's notes that hold a phrase.",
      parameters: { query: string("The exact phrase.") },
      async run({ query }) {
        const lines = [...notes].flatMap(([path, text]) => text.split("\n").map((line) => ({ path, line })));
        return JSON.stringify(
          lines.filter(({ line }) => line.toLowerCase().includes(query.toLowerCase())).slice(0, 20),
        );
      },
    }),
  ];
}
