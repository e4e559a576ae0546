import type { DebugRun, RunDiff } from "../../../client/index.ts";
import { counted } from "../../../text/amounts.ts";
import { type Trial, totalUsd } from "../trial.ts";
import { dim, joined, type Page, styled, type Text } from "./page.ts";
import { both, cost, duration, number, state, topic } from "./words.ts";

/** A run, with its fork or with why it has none. */
export interface Row {
  run: DebugRun;
  trial?: Trial;
  skipped?: string;
}

export const trialsIn = (rows: readonly Row[]): Trial[] => rows.flatMap(({ trial }) => trial ?? []);

const arrow = (a: Text, b: Text): Text => [a, " → ", b];
const verdict = (differs: boolean, word: string): Text => (differs ? styled("yellow", word) : dim("same"));
const callsDiffer = ({ toolCallDiffs }: RunDiff): boolean => toolCallDiffs.length > 0;

function cellsOf({ run, trial }: Row): Text[] {
  if (!trial) return [run.runId, styled("yellow", "skipped"), "", "", "", "", topic(run)];
  const { diff } = trial;
  return [
    run.runId,
    both(diff.status, state),
    verdict(callsDiffer(diff), "differ"),
    verdict(diff.answer.changed, "differs"),
    both(diff.costUsd, cost),
    both(diff.latencyMs, duration),
    topic(run),
  ];
}

function showTotals(page: Page, rows: readonly Row[]): void {
  const trials = trialsIn(rows);
  const count = (holds: (diff: RunDiff) => boolean): number => trials.filter(({ diff }) => holds(diff)).length;
  // A fork that broke off would make the change look cheap and quick.
  const whole = rows.flatMap(({ run, trial }) =>
    run.status === "completed" && trial && !trial.failure ? [[run, trial.trace.run] as const] : [],
  );
  const total = (of: (runs: DebugRun[]) => Text): Text | false =>
    whole.length > 0 && arrow(of(whole.map(([a]) => a)), of(whole.map(([, b]) => b)));
  const sum = (of: (run: DebugRun) => number, show: (sum: number) => Text): Text | false =>
    total((runs) => show(runs.reduce((sum, run) => sum + of(run), 0)));
  const skipped = rows.length - trials.length;
  const failed = trials.filter(({ failure }) => failure).length;
  page.section("Totals").fields([
    [
      "Forked",
      joined(
        ", ",
        `${trials.length} of ${rows.length}`,
        skipped > 0 && `${skipped} skipped`,
        failed > 0 && `${failed} failed`,
      ),
    ],
    ["Other calls", String(count(callsDiffer))],
    ["Other answer", String(count(({ answer }) => answer.changed))],
    ["Spent", cost(totalUsd(trials.map(({ spentUsd }) => spentUsd)))],
  ]);
  if (whole.length === 0) return;
  page.section(`Over the ${counted(whole.length, "run")} that completed both times`).fields([
    ["Findings", sum(({ findings }) => findings.length, number)],
    ["Tokens in", sum(({ inputTokens }) => inputTokens, number)],
    ["Tokens out", sum(({ outputTokens }) => outputTokens, number)],
    ["Cost", total((runs) => cost(totalUsd(runs.map(({ costUsd }) => costUsd))))],
    ["Time", sum(({ latencyMs }) => latencyMs ?? 0, duration)],
  ]);
}

export function showTrials(
  page: Page,
  rows: readonly Row[],
  { change, stopped }: { change: string; stopped: string | null },
): void {
  page.line(styled("bold", `The last ${counted(rows.length, "live run")}, with ${change}`));
  page.blank();
  const head = ["runId", "status", "calls", "answer", "cost", "time", "question"].map(dim);
  page.table([head, ...rows.map(cellsOf)], {
    below(index, under) {
      const { trial, skipped = trial?.failure } = rows[index - 1] ?? {};
      if (skipped) under.line(dim(skipped), dim("└ "));
    },
  });
  showTotals(page, rows);
  if (stopped) {
    page.blank();
    page.line(styled("yellow", stopped));
  }
  const parted = trialsIn(rows).flatMap(({ diff }) => (diff.firstDivergence ? diff : []));
  if (parted.length > 0)
    page.next(
      ...parted.map(
        ({ runA, runB, firstDivergence }) =>
          [`ocdb diff ${runA} ${runB}`, `from step ${firstDivergence?.step}`] as const,
      ),
    );
}
