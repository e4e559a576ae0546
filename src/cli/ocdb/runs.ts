import { type Command, Option } from "commander";
import type { DebugRun, RunFilter, RunStatus } from "../../client/index.ts";
import { connect } from "./connection.ts";
import { type JsonFlag, runCount, triggerOption } from "./options.ts";
import { dim, Page, printJson, styled, type Text } from "./view/page.ts";
import { cost, duration, lately, state, topic } from "./view/words.ts";

interface Flags extends JsonFlag, Pick<RunFilter, "mode" | "trigger"> {
  filter?: RunStatus;
  limit: number;
}

const STATUSES: RunStatus[] = ["running", "waiting", "completed", "failed", "cancelled"];
const MODES: DebugRun["mode"][] = ["live", "fork", "imported"];

const rowOf = (run: DebugRun): Text[] => [
  run.runId,
  [state(run.status), run.findings.length > 0 ? styled("yellow", " !") : ""],
  run.mode,
  duration(run.latencyMs),
  lately(run.startedAt),
  cost(run.costUsd),
  topic(run),
];

async function runs({ filter: status, mode, trigger, limit, json }: Flags): Promise<void> {
  const { runs, nextCursor } = await connect().listRuns({ status, mode, trigger }, limit);
  if (json) return printJson(runs);
  const page = new Page();
  const [newest] = runs;
  if (!newest) {
    const filtered = status || mode || trigger;
    return page.line(filtered ? "No runs match." : "No runs yet. Write to the bot, or use ocdb import PATH.");
  }
  const head = ["runId", "status", "mode", "duration", "started", "cost", "question"].map(dim);
  page.table([head, ...runs.map(rowOf)], { right: [3, 5] });
  const flagged = runs.find(({ findings }) => findings.length > 0);
  if (nextCursor) page.line(dim("There are older runs. --limit shows more."));
  page.next(
    flagged !== newest && [`ocdb inspect ${newest.runId}`, "the newest"],
    flagged && [`ocdb inspect ${flagged.runId}`, "the newest with findings (!)"],
  );
}

export function addRuns(program: Command): void {
  program
    .command("runs")
    .description("list runs, newest first")
    .addOption(new Option("--filter <status>", "only runs with this status").choices(STATUSES))
    .addOption(new Option("--mode <mode>", "only runs of this mode").choices(MODES))
    .addOption(triggerOption())
    .option("--limit <count>", "how many", runCount, 20)
    .action(runs);
}
