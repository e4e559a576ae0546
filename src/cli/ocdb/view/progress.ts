import { escapeControls } from "../../../text/controls.ts";

/** Says on standard error what is under way. A terminal's line is taken back afterwards; a log keeps it. */
export async function whileShowing<Result>(status: string, work: Promise<Result>): Promise<Result> {
  const { stderr } = process;
  const line = escapeControls(status);
  const redraws = stderr.isTTY && process.env.TERM !== "dumb";
  // One that had wrapped could not be taken back.
  stderr.write(redraws ? line.slice(0, (stderr.columns || 80) - 1) : `${line}\n`);
  try {
    return await work;
  } finally {
    if (redraws) stderr.write("\r\x1b[K");
  }
}
