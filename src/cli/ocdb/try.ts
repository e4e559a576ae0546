import type { Command } from "commander";
import type { DebugRun, OcdtClient, RunFilter } from "../../client/index.ts";
import { formatUsd } from "../../text/amounts.ts";
import { connect, isRefusal } from "./connection.ts";
import { type JsonFlag, runCount, triggerOption, usd } from "./options.ts";
import { type OverrideFlags, overridesOf, withOverrides } from "./overrides.ts";
import { runTrial, totalUsd } from "./trial.ts";
import { Page, printJson } from "./view/page.ts";
import { whileShowing } from "./view/progress.ts";
import { type Row, showTrials, trialsIn } from "./view/trials.ts";

interface Flags extends JsonFlag, OverrideFlags, Pick<RunFilter, "trigger"> {
  last: number;
  maxCost?: number;
}

const spentOn = (rows: readonly Row[]): number | null => totalUsd(trialsIn(rows).map(({ spentUsd }) => spentUsd));

/** Why no further fork may start. */
function whyStop(rows: readonly Row[], limit: number | undefined): string | undefined {
  if (limit === undefined) return undefined;
  const spent = spentOn(rows);
  if (spent !== null) return spent >= limit ? `--max-cost is ${formatUsd(limit)}, and that has been spent.` : undefined;
  const { provider, model } = trialsIn(rows).at(-1)?.trace.run ?? {};
  return `The price of ${provider}/${model} is unknown, so --max-cost cannot be kept. Give the model a price in model_list, or leave out --max-cost.`;
}

async function rowOf(client: OcdtClient, run: DebugRun, flags: Flags, maxCostUsd: number | undefined): Promise<Row> {
  if (run.endedAt === null) return { run, skipped: "It has not ended yet." };
  try {
    // From here it keeps its recorded prompt. One that was built again would be a second change.
    const from = { sourceRunId: run.runId, sourceCheckpointId: "before_model_call" };
    return { run, trial: await runTrial(client, { ...from, ...overridesOf(flags), maxCostUsd }) };
  } catch (error) {
    if (!isRefusal(error)) throw error;
    return { run, skipped: error.status === 404 ? "It asked no model, or has been deleted." : error.message };
  }
}

function asJson({ run, trial, skipped }: Row): object {
  return { run, forkRun: trial?.trace.run ?? null, diff: trial?.diff ?? null, skipped: skipped ?? null };
}

async function tryChange(flags: Flags): Promise<void> {
  const { last, trigger, model, promptVersion, maxCost, json } = flags;
  if (Boolean(model) === Boolean(promptVersion)) throw new Error("Give one change: --model or --prompt-version.");
  const client = connect();
  const { runs } = await client.listRuns({ mode: "live", trigger }, last);
  if (runs.length === 0) throw new Error("There are no live runs to try it on.");

  const rows: Row[] = [];
  // One at a time, so that each knows what is left to spend.
  for (const run of runs) {
    const spent = spentOn(rows);
    if (whyStop(rows, maxCost)) {
      rows.push({ run, skipped: "Not tried, because of --max-cost." });
      continue;
    }
    const status = `[${rows.length + 1}/${runs.length}] Forking ${run.runId}${spent ? `, ${formatUsd(spent)} spent` : ""}`;
    rows.push(await whileShowing(status, rowOf(client, run, flags, maxCost && maxCost - (spent ?? 0))));
  }
  if (trialsIn(rows).length === 0) {
    // Among them may be a model or a prompt version that does not exist.
    const reasons = [...new Set(rows.map(({ skipped }) => skipped))];
    throw new Error(`No run could be forked. ${reasons.slice(0, 3).join(" ")}`);
  }

  const [spentUsd, stopped = null] = [spentOn(rows), whyStop(rows, maxCost)];
  if (json) return printJson({ results: rows.map(asJson), spentUsd, stopped });
  showTrials(new Page(), rows, {
    change: model ? `the model ${model}` : `the prompt version ${promptVersion}`,
    stopped,
  });
}

export function addTry(program: Command): void {
  const command = program
    .command("try")
    .description("fork the last live runs with one change, and tabulate the diffs")
    .requiredOption("--last <count>", "how many runs", runCount)
    .addOption(triggerOption());
  withOverrides(command).option("--max-cost <usd>", "ask the model no more once this is spent", usd).action(tryChange);
}
