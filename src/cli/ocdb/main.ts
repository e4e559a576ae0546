#!/usr/bin/env node
import { Command } from "commander";
import { escapeControls } from "../../text/controls.ts";
import { runProgram } from "../program.ts";
import { VERSION } from "../version.ts";
import { addConfig } from "./config.ts";
import { explain } from "./connection.ts";
import { addDiff } from "./diff.ts";
import { addExport } from "./export.ts";
import { addImport } from "./import.ts";
import { addInspect } from "./inspect.ts";
import { addReplay } from "./replay.ts";
import { addRuns } from "./runs.ts";
import { addTest } from "./test.ts";
import { addTry } from "./try.ts";

/** Commander's complaints, as one line that reads like ours. They quote what was typed. */
const reworded = (text: string): string =>
  escapeControls(
    text
      .trimEnd()
      .replace(/^error:/, "Error:")
      .replace("\n(Did you mean", " (Did you mean"),
  );

const program = new Command("ocdb")
  .description("Open any past turn, run it again from any step with one thing changed, and see what differs.")
  .version(VERSION)
  .configureOutput({ outputError: (text, write) => write(`${reworded(text)}\n`) })
  .addHelpText("after", "\nAny unique prefix stands for an id. ocdb config shows where it connects.");

for (const add of [addRuns, addInspect, addReplay, addDiff, addImport, addExport, addTest, addTry, addConfig])
  add(program);
for (const command of program.commands) command.option("--json", "print JSON");

await runProgram(program, explain);
