import type { Command } from "commander";
import type { OcdtClient, ToolCallDiff } from "../../client/index.ts";
import { counted } from "../../text/amounts.ts";
import { messageOf } from "../../text/errors.ts";
import { connect, isRefusal } from "./connection.ts";
import { checkTools, expectationsOf } from "./expectations.ts";
import { type JsonFlag, repeated, usd, word } from "./options.ts";
import { type Mock, mockOption, type OverrideFlags, overridesOf, withOverrides } from "./overrides.ts";
import { readTestFile, type TestFile } from "./test-file.ts";
import { runTrial, totalUsd } from "./trial.ts";
import { showCallChange } from "./view/call-change.ts";
import { dim, Page, printJson, styled } from "./view/page.ts";
import { whileShowing } from "./view/progress.ts";
import { quote } from "./view/quotes.ts";
import { cost } from "./view/words.ts";

interface Flags extends JsonFlag, OverrideFlags {
  mock?: Mock[];
  contains?: string[];
  lacks?: string[];
  matches?: string[];
  calls?: string[];
  neverCalls?: string[];
  anyCalls?: true;
  findings: boolean;
  maxCost?: number;
}

interface Case extends TestFile {
  runId: string;
}

interface Result {
  file: string;
  passed: boolean;
  runId: string;
  /** Null if it could not be forked. */
  forkRunId: string | null;
  failures: string[];
  toolCallDiffs: ToolCallDiff[];
  answer: string | null;
  spentUsd: number | null;
}

async function imported(client: OcdtClient, file: TestFile): Promise<Case> {
  const { path, jsonl, expectations } = file;
  const { runIds, damaged } = await client.importTrajectory(jsonl).catch((error: unknown) => {
    throw isRefusal(error) ? new Error(`${path}: ${error.message}`) : error;
  });
  const [runId = ""] = runIds;
  if (damaged[0]) throw new Error(`${path}, line ${damaged[0].line}: ${damaged[0].reason}.`);
  const { trace } = await client.getTrace(runId);
  try {
    checkTools(expectations, trace);
  } catch (error) {
    throw new Error(`${path}: ${messageOf(error)}`);
  }
  return { ...file, runId };
}

async function resultOf(client: OcdtClient, { path: file, runId, expectations }: Case, flags: Flags): Promise<Result> {
  const trial = await runTrial(client, {
    ...{ sourceRunId: runId, sourceCheckpointId: "before_prompt_build" },
    ...overridesOf(flags),
    mockResults: Object.fromEntries(flags.mock ?? []),
  }).catch((error: unknown) => (isRefusal(error) ? error : Promise.reject(error)));
  if (trial instanceof Error) {
    const failures = [trial.message];
    return { file, passed: false, runId, forkRunId: null, failures, toolCallDiffs: [], answer: null, spentUsd: 0 };
  }
  const { trace, diff, failure, spentUsd } = trial;
  const compared = expectations.some(({ anyCalls }) => anyCalls) && !failure ? [] : diff.toolCallDiffs;
  // Results are the recording's or a mock's. And a fork that broke off says nothing about the calls that it never got to.
  const toolCallDiffs = compared.filter(({ reason, b }) => reason !== "result differs" && (b || !failure));
  const failures = failure ? [failure] : expectations.flatMap(({ missed }) => missed(trial) ?? []);
  if (toolCallDiffs.length > 0 && !failure) failures.push("The tool calls differ from the recorded ones.");
  const { runId: forkRunId, answer } = trace.run;
  return { file, passed: failures.length === 0, runId, forkRunId, failures, toolCallDiffs, answer, spentUsd };
}

function show(page: Page, { file, passed, runId, forkRunId, failures, toolCallDiffs, answer }: Result): void {
  page.line([file, forkRunId ? dim(`  ${forkRunId}`) : ""], passed ? styled("green", "✓ ") : styled("red", "✗ "));
  if (passed) return;
  const under = page.indented.indented;
  for (const failure of failures) under.line(failure);
  for (const call of toolCallDiffs) showCallChange(under, call);
  if (answer !== null) {
    under.line(dim("It answered:"));
    quote(under, answer, true);
  }
  if (forkRunId) under.line(styled("cyan", `ocdb diff ${runId} ${forkRunId}`));
}

async function test(paths: string[], flags: Flags): Promise<void> {
  const { contains, lacks, matches, calls, neverCalls, anyCalls, findings, maxCost: maxCostUsd, json } = flags;
  const noFindings = findings ? undefined : true;
  const common = expectationsOf({ contains, lacks, matches, calls, neverCalls, anyCalls, noFindings, maxCostUsd });
  const client = connect();
  const files: TestFile[] = [];
  const cases: Case[] = [];
  // Every file is checked before any costs money.
  for (const path of paths) files.push(await readTestFile(path));
  for (const file of files)
    cases.push(await imported(client, { ...file, expectations: [...file.expectations, ...common] }));

  const page = new Page();
  const results: Result[] = [];
  for (const each of cases) {
    const work = resultOf(client, each, flags);
    const result = await (process.stderr.isTTY
      ? whileShowing(`[${results.length + 1}/${cases.length}] running`, work)
      : work);
    results.push(result);
    if (!json) show(page, result);
  }
  const failed = results.filter(({ passed }) => !passed).length;
  const spentUsd = totalUsd(results.map((result) => result.spentUsd));
  if (failed > 0) process.exitCode = 1;
  if (json) return printJson({ passed: failed === 0, results, spentUsd });
  page.blank();
  page.line([
    `${counted(results.length, "test")}: ${results.length - failed} passed, ${failed} failed. Cost: `,
    cost(spentUsd),
  ]);
}

export function addTest(program: Command): void {
  const command = program
    .command("test")
    .description("run exported turns against today's prompt, and exit 1 if they differ")
    .argument("<file...>", 'exports, to which lines such as {"type":"expect","contains":"42"} may be added');
  withOverrides(command)
    .addOption(mockOption())
    .option("--contains <text>", "expect this in the answer, in any case; may be repeated", repeated(word))
    .option("--lacks <text>", "expect this not to be in it", repeated(word))
    .option("--matches <regex>", "expect it to match this", repeated(word))
    .option("--calls <tool>", "expect a call of this tool", repeated(word))
    .option("--never-calls <tool>", "expect no call of it", repeated(word))
    .option("--any-calls", "let the calls differ from the recorded ones")
    .option("--no-findings", "expect no findings")
    .option("--max-cost <usd>", "expect each turn to cost at most this", usd)
    .action(test);
}
