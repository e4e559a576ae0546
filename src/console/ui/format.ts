import type { DebugRun, FindingCode, TraceAttempt, TraceCall } from "../../client/types.ts";
import { formatSize, formatUsd } from "../../text/amounts.ts";
import { clip } from "../../text/clip.ts";
import { formatDuration } from "../../text/duration.ts";

const NONE = "–";

// Made once: `toLocaleString` makes one at each call, which is most of the time that a list takes to draw.
const NUMBER = new Intl.NumberFormat("en");
const DAY = new Intl.DateTimeFormat("en", { month: "short", day: "numeric" });
// Swedish writes a time as ISO 8601 does.
const MOMENT = new Intl.DateTimeFormat("sv", { dateStyle: "short", timeStyle: "medium" });

export const usd = (amount: number | null): string => (amount === null ? NONE : formatUsd(amount));
export const duration = (ms: number | null | undefined): string => (typeof ms === "number" ? formatDuration(ms) : NONE);
export const size = (bytes: number | null): string => (bytes === null ? NONE : formatSize(bytes));
export const number = (count: number | null): string => (count === null ? NONE : NUMBER.format(count));

export const excerpt = (text: string, length = 200): string =>
  clip(
    text
      .slice(0, 4 * length)
      .trim()
      .replace(/\s+/g, " "),
    length,
  );

/** Local time. */
export const moment = (at: number): string => (Number.isNaN(new Date(at).getTime()) ? NONE : MOMENT.format(at));

/** As much as tells it from now: the time for today, no year for this one. */
export function lately(at: number): string {
  const [then, now] = [moment(at), moment(Date.now())];
  if (then.slice(0, 10) === now.slice(0, 10)) return then.slice(11);
  if (then.slice(0, 4) !== now.slice(0, 4)) return then.slice(0, 10);
  return `${DAY.format(at)} ${then.slice(11, 16)}`;
}

export function topic({ question, hasBodies }: DebugRun): string {
  return hasBodies ? excerpt(question ?? "") || "(no text)" : "(text not stored)";
}

/** In an ended run, a call with no result will never get one. */
export function stateOf({ name, outcome, empty, approval, startedAt }: TraceCall, ended: boolean): string {
  if (empty || outcome !== "open") return empty ? "empty" : outcome;
  if (ended) return "unfinished";
  if (startedAt === null) return "queued";
  return name === "ask_user" || (approval && !approval.verdict) ? "waiting" : "running";
}

export function attemptState({ outcome, finish }: TraceAttempt, ended: boolean): string {
  if (outcome === "open") return ended ? "unfinished" : "running";
  return finish === "length" ? "cut off" : finish === "filtered" ? finish : outcome;
}

export const FINDINGS: Readonly<Record<FindingCode, string>> = {
  tool_failed: "Failed tool",
  empty_result: "Empty search",
  output_truncated: "Cut-off answer",
  tool_loop: "Loop",
  context_bloat: "Bloated context",
  tool_not_offered: "Tool not offered",
  cost_outlier: "Cost outlier",
  unbacked_claim: "Unbacked claim",
  uncomputed_figure: "Uncomputed figure",
  model_fallback: "Model fallback",
};
