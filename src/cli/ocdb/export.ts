import type { Command } from "commander";
import { connect } from "./connection.ts";
import { id } from "./options.ts";
import { printLines } from "./view/page.ts";

export function addExport(program: Command): void {
  program
    .command("export")
    .description("print a run as one self-contained, masked JSONL file")
    .argument("<run>", "a run's id", id)
    .action(async (run: string) => printLines(await connect().exportRun(run)));
}
