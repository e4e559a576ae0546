import { type Command, Option } from "commander";
import type { ToolPolicy, Trace } from "../../client/index.ts";
import { isObject } from "../../run/messages.ts";
import { parsedJson } from "../../text/json.ts";
import { connect } from "./connection.ts";
import { id, invalid, type JsonFlag, repeated, usd } from "./options.ts";
import { type Mock, mockOption, type OverrideFlags, overridesOf, withOverrides } from "./overrides.ts";
import { Page, printJson, styled } from "./view/page.ts";
import { costOf, showEnding } from "./view/summary.ts";
import { duration, state, tokens } from "./view/words.ts";

type Rule = [tool: string, policy: ToolPolicy];

interface Flags extends JsonFlag, OverrideFlags {
  from: string;
  captured?: boolean;
  context?: Record<string, unknown>;
  toolPolicy?: Rule[];
  mock?: Mock[];
  maxCost?: number;
  wait?: boolean;
}

const POLICIES: ToolPolicy[] = ["reuse_result", "re_execute", "mock_result", "forbid_replay"];

function rule(given: string): Rule {
  const [, tool = "*", name] = /^(?:([^=]+)=)?(.*)$/s.exec(given) ?? [];
  return [tool, POLICIES.find((each) => each === name) ?? invalid(`The policies are ${POLICIES.join(", ")}.`)];
}

function patch(given: string): Record<string, unknown> {
  const value = parsedJson(given);
  return isObject(value) ? value : invalid(`Give a JSON object, such as '{"sender":"Bo"}'.`);
}

const UNASKED =
  "No model was asked, so the change had no effect. Fork from a checkpoint before a model call, and without --captured.";

function showResult(page: Page, { run, attempts }: Trace, { model, promptVersion, context }: Flags): void {
  page.blank();
  page.indented.fields([
    ["Status", state(run.status)],
    ["Model", `${run.provider}/${run.model}`],
    ["Duration", duration(run.latencyMs)],
    ["Tokens", tokens(run.inputTokens, run.cachedInputTokens, run.outputTokens)],
    ["Cost", costOf(run)],
  ]);
  showEnding(page, run, true);
  const changed = model || promptVersion || context;
  // The recorded answer would pass for what the change has led to.
  if (!changed || run.status !== "completed" || attempts.some(({ replayed }) => !replayed)) return;
  page.blank();
  page.line(styled("yellow", UNASKED));
}

async function replay(sourceRunId: string, flags: Flags): Promise<void> {
  const { from, captured, context, toolPolicy = [], mock = [], maxCost, wait, json } = flags;
  const client = connect();
  const { forkRun } = await client.fork({
    ...{ sourceRunId, sourceCheckpointId: from },
    ...overridesOf(flags),
    ...(captured && { modelOverride: { mode: "captured" } }),
    runtimeContextPatch: context,
    toolPolicyMap: Object.fromEntries(toolPolicy),
    mockResults: Object.fromEntries(mock),
    maxCostUsd: maxCost,
  });
  const { runId } = forkRun;
  if (json) return printJson(wait ? (await client.waitForRun(runId)).run : forkRun);
  const page = new Page();
  page.line(["Fork created: ", styled("bold", runId)]);
  if (wait) {
    await client.waitForRun(runId);
    showResult(page, (await client.getTrace(runId)).trace, flags);
  }
  page.next(
    [`ocdb inspect ${runId}`, wait ? "its trace" : "how far it has got"],
    [`ocdb diff ${forkRun.sourceRunId} ${runId}`, "what changed"],
  );
}

export function addReplay(program: Command): void {
  const command = program
    .command("replay")
    .description("fork a run at a checkpoint, with something changed")
    .argument("<run>", "a run's id", id)
    .requiredOption("--from <checkpoint>", "a checkpoint's id, or a type such as before_model_call", id)
    .addOption(new Option("--captured", "use the recorded replies, and call no provider").conflicts("model"));
  withOverrides(command)
    .option("--context <json>", "a merge patch on the runtimeContext", patch)
    .option("--tool-policy <[tool=]policy>", `${POLICIES.join(", ")}; may be repeated`, repeated(rule))
    .addOption(mockOption())
    .option("--max-cost <usd>", "ask the model no more once the fork has spent this", usd)
    .option("--wait", "wait for the fork's end, and show it")
    .action(replay);
}
