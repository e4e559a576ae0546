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

/** A sum with a part missing would pass for the whole, so one unknown price makes it unknown. A refusal is not billed. */
function costOf(attempts: readonly Ended[]): number | null {
  const billed = attempts.filter(({ type, usage }) => type === "model.replied" || usage);
  if (billed.some(({ costUsd }) => costUsd === undefined)) return null;
  // Rounded only to shed the noise of binary fractions.
  return billed.length > 0 ? Number(billed.reduce((sum, { costUsd = 0 }) => sum + costUsd, 0).toPrecision(12)) : null;
}

export function totalsOf(run: RunRecord): Totals {
  const attempts: Ended[] = [...eventsOf(run, "model.replied"), ...eventsOf(run, "model.failed")];
  const sum = (key: "inputTokens" | "cachedInputTokens" | "outputTokens"): number =>
    attempts.reduce((total, { usage }) => total + (usage?.[key] ?? 0), 0);
  return {
    model: eventsOf(run, "model.requested").at(-1)?.model ?? run.start.model,
    inputTokens: sum("inputTokens"),
    cachedInputTokens: sum("cachedInputTokens"),
    outputTokens: sum("outputTokens"),
    costUsd: costOf(attempts),
    spentUsd: run.start.origin && !run.start.replay ? null : costOf(attempts.filter(({ replayed }) => !replayed)),
  };
}
