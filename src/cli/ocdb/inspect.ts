import { type Command, Option } from "commander";
import type { CheckpointDetail, OcdtClient } from "../../client/index.ts";
import { connect } from "./connection.ts";
import { id, type JsonFlag } from "./options.ts";
import { RECONSTRUCTED, showCheckpoint } from "./view/checkpoint.ts";
import { Page, printJson, printLines, styled } from "./view/page.ts";
import { showCheckpoints, showTrace } from "./view/trace.ts";
import { NO_BODIES } from "./view/words.ts";

interface Flags extends JsonFlag {
  checkpoint?: string;
  full?: boolean;
  raw?: boolean;
}

const rawOf = ({ request, response, result, arguments: args }: CheckpointDetail): string | undefined =>
  request ?? response ?? result ?? args;

function printRaw(checkpoint: CheckpointDetail, hasBodies: boolean): void {
  const raw = rawOf(checkpoint);
  if (raw === undefined) {
    const others = "before_model_call has the request, and after_model_call the response";
    throw new Error(hasBodies ? `${checkpoint.type} has no raw body: ${others}.` : NO_BODIES);
  }
  if (checkpoint.reconstructed) console.error(RECONSTRUCTED);
  // A terminal would obey what is in them.
  if (process.stdout.isTTY) printLines(`${raw}\n`);
  else process.stdout.write(raw);
}

async function inspectCheckpoint(client: OcdtClient, run: string, which: string, { json, raw }: Flags): Promise<void> {
  const { checkpoint } = await client.getCheckpoint(run, which);
  if (json) return printJson({ checkpoint });
  const { runId, checkpointId, messages } = checkpoint;
  const hasBodies = messages.length > 0;
  if (raw) return printRaw(checkpoint, hasBodies);
  const page = new Page();
  showCheckpoint(page, checkpoint);
  if (!hasBodies) {
    page.blank();
    return page.line(styled("yellow", NO_BODIES));
  }
  page.next(
    rawOf(checkpoint) !== undefined && [`ocdb inspect ${runId} --checkpoint ${checkpointId} --raw`, "the bytes alone"],
    [`ocdb replay ${runId} --from ${checkpointId} --wait`, "go on from here"],
  );
}

async function inspect(given: string, flags: Flags): Promise<void> {
  const { checkpoint, json, full, raw } = flags;
  if (raw && !checkpoint) throw new Error("--raw needs --checkpoint, such as --checkpoint before_model_call.");
  const client = connect();
  if (checkpoint) return inspectCheckpoint(client, given, checkpoint, flags);
  const { trace } = await client.getTrace(given);
  const { run, attempts } = trace;
  const { checkpoints } = await client.getCheckpoints(run.runId);
  if (json) return printJson({ run, checkpoints, trace: full && trace });
  const page = new Page();
  showTrace(page, trace, full);
  showCheckpoints(page, checkpoints);
  if (!run.hasBodies) return;
  const request = attempts.at(-1)?.requestCheckpointId;
  const replay = `ocdb replay ${run.runId} --from before_prompt_build`;
  page.next(
    request && [`ocdb inspect ${run.runId} --checkpoint ${request}`, "the last request"],
    run.sourceRunId && [`ocdb diff ${run.sourceRunId} ${run.runId}`, "what changed"],
    // Its model may well not be configured here.
    run.mode === "imported" && [`${replay} --captured --wait`, "with the recorded replies"],
    [`${replay}${run.mode === "imported" ? " --model MODEL" : ""} --wait`, "with today's prompt"],
  );
}

export function addInspect(program: Command): void {
  program
    .command("inspect")
    .description("show a run's trace and checkpoints, or open one checkpoint")
    .argument("<run>", "a run's id", id)
    .option("--checkpoint <id>", "a checkpoint's id, or a type for the first of that type", id)
    .option("--full", "shorten no text, and show the prompt's; with --json, add the trace")
    .addOption(new Option("--raw", "print only the checkpoint's request, response or result").conflicts("json"))
    .action(inspect);
}
