import type { ProgressStep, ToolFeedback } from "../../bus/messages.ts";
import { clip } from "../../text/clip.ts";
import { formatDuration } from "../../text/duration.ts";
import { type Line, plainLines, type RichText, type Span } from "../../text/rich.ts";

type CallStep = Extract<ProgressStep, { kind: "call" }>;

/** A step once its text has been cut to fit a platform. `markdown` is kept where nothing had to be cut. */
export type ShownStep =
  Exclude<ProgressStep, { kind: "interim" }> | { kind: "text"; text: RichText; markdown?: string; at: number };

export interface Look {
  separate: boolean;
  /** Set for a run's last message, once the run has ended. */
  ended?: ToolFeedback["ended"];
  now: number;
  maxLength: number;
  measure(text: RichText): number;
}

/** Room for the line that counts folded steps. */
const COUNT_LENGTH = 40;

/** Room for the line that says how the turn ended. */
export const ENDING_LENGTH = 24;

/** Room for that, the closing line, and a step's first line with the longest name and reason. */
const FRAME_LENGTH = 400;

const ENDINGS = { completed: "", failed: "✗ The turn failed.", cancelled: "■ Stopped." };

/** Elapsed time moves in steps, because each change costs an edit. */
const tickOf = (elapsedMs: number): number => (elapsedMs < 60_000 ? 5000 : 30_000);

export function msToNextTick(steps: readonly ShownStep[], now: number): number | undefined {
  const last = steps.at(-1);
  if (last?.kind !== "call" || last.result || last.startedAt === undefined) return undefined;
  const elapsed = Math.max(0, now - last.startedAt);
  return tickOf(elapsed) - (elapsed % tickOf(elapsed));
}

/** The name and the reason are set as code, where nothing in them can turn into a mention or a link. */
function heading({ tool, startedAt, result }: CallStep, { separate, now }: Look): Span[] {
  const line = (mark: string, ms?: number): Span[] => [
    { text: `${mark} ` },
    { text: tool, code: true },
    ...(ms === undefined ? [] : [{ text: ` · ${formatDuration(ms)}` }]),
  ];
  if (result && result.outcome !== "ok")
    return [...line("✗", result.durationMs), { text: " · " }, { text: result.reason || result.outcome, code: true }];
  if (startedAt === undefined) return [...line("⏳"), { text: " · waiting for a member's approval" }];
  if (separate) return line("🔧");
  if (result) return line("✓", result.durationMs);
  const elapsed = Math.max(0, now - startedAt);
  return line("🔧", elapsed - (elapsed % tickOf(elapsed)) || undefined);
}

function stepLines(step: ShownStep, look: Look): readonly Line[] {
  if (step.kind === "text") return step.text;
  if (step.kind === "note") return plainLines(`↻ ${step.text}`);
  // `max_args_length` can be set above what the platform takes, and a character can count for more than one there.
  const room = look.maxLength - FRAME_LENGTH;
  const preview = (length: number): Line[] => plainLines(clip(step.arguments, length), { codeBlock: "json" });
  let length = room;
  while (length > 0 && look.measure(preview(length)) > room) length = Math.floor(length * 0.9);
  return [{ spans: heading(step, look) }, ...preview(length)];
}

function foldedLine(steps: readonly ShownStep[]): Line[] {
  const failed = steps.filter((step) => step.kind === "call" && step.result && step.result.outcome !== "ok").length;
  return plainLines(
    `… ${steps.length} earlier ${steps.length === 1 ? "step" : "steps"}${failed ? `, ${failed} failed` : ""}`,
  );
}

/** Whether the steps can share a message and still leave room for one to turn into a failure. */
export function fitTogether(steps: readonly ShownStep[], look: Look): boolean {
  return look.measure(steps.flatMap((step) => stepLines(step, look))) <= look.maxLength - FRAME_LENGTH;
}

/** One message's text. The oldest steps fold into a count when they do not all fit. */
export function renderProgress(steps: readonly ShownStep[], look: Look): RichText {
  if (steps.length === 0) return plainLines("The turn has ended. Its steps are no longer stored.");
  const ending = look.separate || !look.ended ? "" : ENDINGS[look.ended];
  const closing = ending ? plainLines(ending) : [];
  const shown: (readonly Line[])[] = [];
  let room = look.maxLength - COUNT_LENGTH - ending.length;
  for (const step of steps.toReversed()) {
    const lines = stepLines(step, look);
    room -= look.measure(lines) + 1;
    if (room < 0 && shown.length > 0) break;
    shown.unshift(lines);
  }
  const folded = steps.slice(0, steps.length - shown.length);
  return [...(folded.length > 0 ? foldedLine(folded) : []), ...shown.flat(), ...closing];
}
