import type { Command } from "commander";
import { counted } from "../../text/amounts.ts";
import { connect } from "./connection.ts";
import { readImportSource } from "./import-source.ts";
import { type JsonFlag, word } from "./options.ts";
import { dim, Page, printJson, styled, type Text } from "./view/page.ts";

/** A long session has hundreds of runs, and a file that was cut badly as many damaged lines. */
const LISTED = 20;

function showSome(page: Page, title: string, lines: readonly string[], paint = (line: string): Text => line): void {
  if (lines.length === 0) return;
  const list = page.section(`${title} (${lines.length})`);
  for (const line of lines.slice(0, LISTED)) list.line(paint(line));
  if (lines.length > LISTED) list.line(dim(`… and ${lines.length - LISTED} more. --json lists all.`));
}

async function importPath(path: string, { json }: JsonFlag): Promise<void> {
  const result = await connect().importTrajectory(await readImportSource(path));
  if (json) return printJson(result);
  const { imported, runIds, damaged } = result;
  const page = new Page();
  page.line(`Imported ${imported} events from ${path}`);
  if (imported === 0) page.line(dim(`Its ${counted(runIds.length, "run")} had been imported before.`));
  showSome(page, "Runs", runIds);
  const faults = damaged.map(({ line, reason }) => `line ${line}: ${reason}`);
  showSome(page, "Damaged lines, left out", faults, (line) => styled("yellow", line));
  page.next([`ocdb inspect ${runIds[0]}`, "its trace, and what the file could not tell"]);
}

export function addImport(program: Command): void {
  program
    .command("import")
    .description("store a session, a trajectory or an export as runs")
    .argument("<path>", "an OpenClaw session or trajectory bundle, a PicoClaw session, or an export", word)
    .action(importPath);
}
