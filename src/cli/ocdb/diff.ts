import type { Command } from "commander";
import type { Change, RunDiff, ToolCallDiff } from "../../client/index.ts";
import { connect } from "./connection.ts";
import { id, type JsonFlag } from "./options.ts";
import { showCallChange } from "./view/call-change.ts";
import { dim, Page, printJson, styled, type Text } from "./view/page.ts";
import { quoteChange } from "./view/quotes.ts";
import { both, cost, duration, number, state } from "./view/words.ts";

interface Flags extends JsonFlag {
  full?: boolean;
}

function sameOrNot({ changed }: Change<unknown>, compared: boolean): Text {
  if (changed) return styled("yellow", "differs");
  return dim(compared ? "same" : "not compared, as the text is not stored");
}

function showFigures(page: Page, diff: RunDiff): void {
  const { prompt, answer, firstDivergence: parting } = diff;
  const compared = prompt.a !== null && prompt.b !== null;
  page.fields([
    ["Status", both(diff.status, state)],
    ["Model", both(diff.model, String)],
    ["Checkpoints", both(diff.checkpointCount, number)],
    ["Tool calls", both(diff.toolCallCount, number)],
    ["Prompt", [sameOrNot(prompt, compared), prompt.parts.length > 0 ? ` in ${prompt.parts.join(", ")}` : ""]],
    ["Context", sameOrNot(diff.runtimeContext, compared)],
    ["Answer", sameOrNot(answer, compared)],
    ["Tokens in", both(diff.inputTokens, number)],
    ["Tokens out", both(diff.outputTokens, number)],
    ["Cost", both(diff.costUsd, cost)],
    ["Time", both(diff.latencyMs, duration)],
    ["First divergence", parting ? `step ${parting.step}, ${parting.reason}` : dim("none")],
  ]);
}

function showCalls(page: Page, calls: readonly ToolCallDiff[], full: boolean | undefined): void {
  if (calls.length === 0) return;
  const list = page.section(`Differing calls (${calls.length})`);
  for (const call of calls) showCallChange(list, call, full);
}

const spread = (value: object | null): string | null => value && JSON.stringify(value, null, 2);

async function diff(a: string, b: string, { json, full }: Flags): Promise<void> {
  const { diff } = await connect().getDiff(a, b);
  if (json) return printJson({ diff });
  const { prompt, runtimeContext: context, answer } = diff;
  const page = new Page();
  page.line(styled("bold", `Diff: ${diff.runA} vs ${diff.runB}`));
  page.line(`${diff.differences.length} difference type(s) detected`);
  page.blank();
  showFigures(page.indented, diff);
  if (prompt.changed) quoteChange(page.section("Prompt"), prompt.a, prompt.b, full);
  if (context.changed) quoteChange(page.section("Context"), spread(context.a), spread(context.b), full);
  showCalls(page, diff.toolCallDiffs, full);
  if (answer.changed) quoteChange(page.section("Answer"), answer.a, answer.b, full);
}

export function addDiff(program: Command): void {
  program
    .command("diff")
    .description("show how two runs differ, and where they part")
    .argument("<a>", "a run's id", id)
    .argument("<b>", "another's, such as its fork's", id)
    .option("--full", "shorten no text")
    .action(diff);
}
