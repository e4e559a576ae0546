import type { ModelRef } from "./model.ts";
import { eventsOf, type Recorded, type RunRecord } from "./record.ts";

export interface Totals {
  /** The one that was asked last. */
  model: ModelRef;
  inputTokens: number;
  cachedInputTokens: number;
  outputTokens: number;
  costUsd: number | null;
  /** Without the attempts that a fork took from a record. */
  spentUsd: number | null;
}

type Ended = Recorded<"model.replied" | "model.failed">;
type Priced = Ended | Recorded<"tool.finished">;

/** A sum with a part missing would pass for the whole, so one unknown price makes it unknown. A refusal is not billed. */
function costOf(steps: readonly Priced[]): number | null {
  const billed = steps.filter((step) => step.type !== "model.failed" || step.usage);
  if (billed.some(({ costUsd }) => costUsd === undefined)) return null;
  // Rounded only to shed the noise of binary fractions.
  return billed.length > 0 ? Number(billed.reduce((sum, { costUsd = 0 }) => sum + costUsd, 0).toPrecision(12)) : null;
}

export function totalsOf(run: RunRecord): Totals {
  const attempts: Ended[] = [...eventsOf(run, "model.replied"), ...eventsOf(run, "model.failed")];
  const priced = [...attempts, ...eventsOf(run, "tool.finished").filter(({ costUsd }) => costUsd !== undefined)];
  const sum = (key: "inputTokens" | "cachedInputTokens" | "outputTokens"): number =>
    attempts.reduce((total, { usage }) => total + (usage?.[key] ?? 0), 0);
  return {
    model: eventsOf(run, "model.requested").at(-1)?.model ?? run.start.model,
    inputTokens: sum("inputTokens"),
    cachedInputTokens: sum("cachedInputTokens"),
    outputTokens: sum("outputTokens"),
    costUsd: costOf(priced),
    spentUsd: run.start.origin && !run.start.replay ? null : costOf(priced.filter(({ replayed }) => !replayed)),
  };
}
