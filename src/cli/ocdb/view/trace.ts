import type { Checkpoint, Trace } from "../../../client/index.ts";
import { counted } from "../../../text/amounts.ts";
import { dim, joined, type Page, styled, type Text } from "./page.ts";
import { quote } from "./quotes.ts";
import { showAttempts, showCalls, showChildren } from "./steps.ts";
import { costOf, showEnding } from "./summary.ts";
import { duration, moment, NO_BODIES, size, state, tokens } from "./words.ts";

function showHead(page: Page, { run, queuedMs }: Trace): void {
  page.line(styled("bold", `Run ${run.runId}`));
  page.blank();
  page.indented.fields([
    ["Status", state(run.status)],
    ["Mode", run.mode],
    ["Source", run.sourceRunId && `${run.sourceRunId} at ${run.sourceCheckpointId}`],
    ["Parent", run.parentRunId],
    ["Agent", run.agentId],
    ["Trigger", run.trigger],
    ["Chat", joined(" ", run.channel, run.chat)],
    ["User", run.user],
    ["Key", run.key],
    ["Model", `${run.provider}/${run.model}`],
    ["Credential", run.credential ?? dim("none on record")],
    ["Started", [moment(run.startedAt), queuedMs > 0 ? dim(`, after ${duration(queuedMs)} in the queue`) : ""]],
    ["Ended", run.endedAt !== null && moment(run.endedAt)],
    ["Duration", run.latencyMs !== null && duration(run.latencyMs)],
    ["Tokens", tokens(run.inputTokens, run.cachedInputTokens, run.outputTokens)],
    ["Cost", costOf(run)],
  ]);
  if (run.hasBodies) return;
  page.blank();
  page.line(styled("yellow", NO_BODIES));
}

function showRouting(page: Page, { routing: { rule, model, fallbacks, complexity }, tools }: Trace): void {
  const weight = complexity?.light ? "the light model" : "the main model";
  const reasons = [...new Set(tools.withheld.map(({ reason }) => reason))];
  const withheldFor = (reason: string): string[] =>
    tools.withheld.flatMap((tool) => (tool.reason === reason ? tool.name : []));
  page
    .section("Routing")
    .fields([
      ["Rule", rule ?? dim("none")],
      ["Model", model],
      ["Fallbacks", fallbacks.join(", ")],
      ["Complexity", complexity && `${complexity.score} against ${complexity.threshold}, so ${weight}`],
      ["Offered", tools.offered.join(", ") || dim("no tools")],
      ["Hidden", tools.hidden.join(", ")],
      ...reasons.map((reason) => ["Withheld", [withheldFor(reason).join(", "), dim(` (${reason})`)]] as const),
    ]);
}

function showPrompt(page: Page, { run, prompt, history, runtimeContext }: Trace, full: boolean | undefined): void {
  const bytes = prompt.reduce((sum, part) => sum + part.bytes, 0);
  const version = run.promptVersion && `prompt version ${run.promptVersion}`;
  const parts = page.section("Prompt", joined(", ", size(bytes), version));
  const rows = prompt.map((part): Text[] => [part.name, size(part.bytes), dim(part.source)]);
  if (history?.turns) rows.push(["+ history", size(history.bytes), dim(counted(history.turns, "turn"))]);
  parts.table(rows, {
    right: [1],
    below(row, under) {
      const text = prompt[row]?.text;
      if (full && text) quote(under, text, true);
    },
  });
  if (runtimeContext) quote(page.section("Runtime context"), JSON.stringify(runtimeContext), full);
}

function showDelivery(page: Page, { run, delivery, silence }: Trace): void {
  if (delivery.length === 0 && !silence) return;
  const list = page.section("Delivery");
  const rows = delivery.map(({ kind, channel, chat, status, queuedAt, settledAt, partsSent }): Text[] => [
    kind,
    state(status),
    `to ${channel} ${chat}`,
    dim(
      joined(
        ", ",
        partsSent > 1 && counted(partsSent, "part"),
        settledAt !== null && `after ${duration(settledAt - queuedAt)}`,
      ),
    ),
  ]);
  list.table(rows, {
    below(row, under) {
      const error = delivery[row]?.error;
      if (error) quote(under, error, true);
    },
  });
  if (silence) list.line(run.mode === "imported" ? silence : `No answer was sent. ${silence}`);
}

function showList(page: Page, title: string, items: readonly Text[]): void {
  if (items.length === 0) return;
  const list = page.section(`${title} (${items.length})`);
  for (const item of items) list.line(item, dim("- "));
}

export function showCheckpoints(page: Page, checkpoints: readonly Checkpoint[]): void {
  const rows = checkpoints.map(({ step, type, checkpointId, subject, outcome }): Text[] => [
    `${`[${step}]`.padStart(4)} ${type}`,
    checkpointId,
    joined(" ", subject && dim(subject), outcome !== "ok" && outcome && state(outcome)),
  ]);
  page.section(`Checkpoints (${checkpoints.length})`).table(rows);
}

/** In the order of the questions that one asks: what came of it, what it was given, what it did, and who was told. */
export function showTrace(page: Page, trace: Trace, full: boolean | undefined): void {
  const { run, notes } = trace;
  showHead(page, trace);
  if (run.question !== null) quote(page.section("Question"), run.question, full);
  showEnding(page, run, full);
  showRouting(page, trace);
  showPrompt(page, trace, full);
  showAttempts(page, trace.attempts, full);
  showCalls(page, trace.calls, full);
  showChildren(page, trace.children);
  showList(
    page,
    "Notes",
    notes.map(({ at, message }) => [dim(`At ${duration(Math.max(0, at - run.startedAt))}: `), message]),
  );
  showDelivery(page, trace);
  showList(page, "Gaps", run.gaps ?? []);
  showList(page, "Forks", trace.forkRunIds);
}
