import type { TraceAttempt, TraceCall, TraceChild } from "../../../client/index.ts";
import { dim, joined, type Page, styled, type Text } from "./page.ts";
import { quote } from "./quotes.ts";
import { cost, duration, excerpt, size, state, tokens, topic } from "./words.ts";

export function showAttempts(page: Page, attempts: readonly TraceAttempt[], full: boolean | undefined): void {
  if (attempts.length === 0) return;
  const severalKeys = new Set(attempts.map(({ credential }) => credential)).size > 1;
  const rows = attempts.map((attempt): Text[] => {
    const { inputTokens, cachedInputTokens, outputTokens, outcome, httpStatus, finish } = attempt;
    return [
      `step ${attempt.step}`,
      `${attempt.provider}/${attempt.model}`,
      joined(" ", state(outcome), httpStatus !== undefined && `(${httpStatus})`, finish && dim(`(${finish})`)),
      duration(attempt.durationMs),
      inputTokens === null ? "" : tokens(inputTokens, cachedInputTokens, outputTokens ?? 0),
      outcome === "ok" || inputTokens !== null ? cost(attempt.costUsd) : "",
      dim(joined(", ", attempt.replayed && "replayed", severalKeys && attempt.credential)),
    ];
  });
  page.section(`Attempts (${attempts.length})`).table(rows, {
    right: [3],
    below(row, under) {
      const error = attempts[row]?.error;
      if (error) quote(under, error, full);
    },
  });
}

const ASKED_BECAUSE: Readonly<Record<string, string>> = {
  guest: "a guest asked",
  guest_in_history: "a guest's words were in the history",
  policy: "tools.approval is everyone",
  web: "the run had read from the web",
};

function approvalOf({ because, waitedMs, verdict, by }: NonNullable<TraceCall["approval"]>): Text {
  const end = verdict ? [state(verdict), by ? ` by ${by}` : "", ` after ${duration(waitedMs)}`] : state("waiting");
  return ["Approval: ", end, because ? dim(` (${ASKED_BECAUSE[because] ?? because})`) : ""];
}

function showCall(page: Page, call: TraceCall, full: boolean | undefined): void {
  const either = (mark: string, text: string | null, bytes: number | null): void => {
    if (text !== null) quote(page, text, full, mark);
    else if (bytes !== null) page.line(dim(`${mark} ${size(bytes)}, not stored`));
  };
  either("→", call.arguments, call.argumentsBytes);
  if (call.approval) page.line(approvalOf(call.approval));
  either("←", call.result, call.resultBytes);
}

/** Numbered as `diff` numbers them. */
export function showCalls(page: Page, calls: readonly TraceCall[], full: boolean | undefined): void {
  if (calls.length === 0) return;
  const rows = calls.map(({ name, step, outcome, durationMs, replayed }, index): Text[] => [
    [`[${index}] `, styled("bold", name)],
    `step ${step}`,
    state(outcome),
    duration(durationMs),
    replayed ? dim("replayed") : "",
  ]);
  page.section(`Tool calls (${calls.length})`).table(rows, {
    right: [3],
    below(row, under) {
      if (calls[row]) showCall(under.indented, calls[row], full);
    },
  });
}

function branches(children: readonly TraceChild[], stem: string): Text[][] {
  return children.flatMap(({ run, background, children: own }, index) => {
    const last = index === children.length - 1;
    const ending = run.error?.message ?? run.answer;
    const row: Text[] = [
      [dim(stem + (last ? "└─ " : "├─ ")), run.runId],
      state(run.status),
      [run.agentId, background ? dim(" (background)") : ""],
      duration(run.latencyMs),
      cost(run.costUsd),
      [topic({ ...run, trigger: "message" }), ending ? [dim(" → "), excerpt(ending)] : ""],
    ];
    return [row, ...branches(own, stem + (last ? "   " : "│  "))];
  });
}

export function showChildren(page: Page, children: readonly TraceChild[]): void {
  const rows = branches(children, "");
  if (rows.length > 0) page.section(`Child runs (${rows.length})`).table(rows, { right: [3] });
}
