import type { Finding, FindingCode } from "../../client/types.ts";
import type { RunRecord } from "../../run/record.ts";
import { contextBloat } from "./bloat.ts";
import { unbackedClaim } from "./claims.ts";
import { emptyResult } from "./empty-results.ts";
import { evidenceOf, type Rule, type Surroundings } from "./evidence.ts";
import { toolFailed } from "./failed-calls.ts";
import { uncomputedFigure } from "./figures.ts";
import { toolLoop } from "./loops.ts";
import { toolNotOffered } from "./missing-tools.ts";
import { costOutlier, modelFallback, outputTruncated } from "./replies.ts";

const RULES: Readonly<Record<FindingCode, Rule>> = {
  tool_failed: toolFailed,
  empty_result: emptyResult,
  tool_not_offered: toolNotOffered,
  output_truncated: outputTruncated,
  context_bloat: contextBloat,
  cost_outlier: costOutlier,
  tool_loop: toolLoop,
  unbacked_claim: unbackedClaim,
  uncomputed_figure: uncomputedFigure,
  model_fallback: modelFallback,
};

/** At most one for each code. In a message, whatever somebody else wrote is set as Markdown code, on one line. */
export function findingsOf(run: RunRecord, surroundings: Surroundings): Finding[] {
  const evidence = evidenceOf(run, surroundings);
  return Object.entries(RULES).flatMap(([code, rule]) => {
    const found = rule(evidence);
    if (!found) return [];
    const callIds = found.calls?.map(({ id }) => id);
    return [{ code: code as FindingCode, message: found.message, ...(callIds?.length ? { callIds } : {}) }];
  });
}
