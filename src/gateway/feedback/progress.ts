import type { Notice, ProgressStep } from "../../bus/messages.ts";
import { parseMarkdown } from "../../channels/markdown/parse.ts";
import { split } from "../../channels/markdown/split.ts";
import type { EventOf, FeedbackSettings, RunEvent } from "../../run/events.ts";
import { argumentsOf, callsOf, type ToolCall, textOf } from "../../run/messages.ts";
import type { FailureKind } from "../../run/model.ts";
import type { RunState } from "../../run/state.ts";
import { clip, firstLine } from "../../text/clip.ts";
import { escapeControls } from "../../text/controls.ts";
import { formatDuration } from "../../text/duration.ts";
import type { Masker } from "../../text/mask.ts";

const MAX_REASON_LENGTH = 120;

/** Fits in one message on every platform. */
const MAX_INTERIM_LENGTH = 1500;

const RETRY_CAUSES: Readonly<Partial<Record<FailureKind, string>>> = {
  rate_limit: "is rate limited",
  timeout: "timed out",
  network: "could not be reached",
  empty: "gave an empty reply",
};

/** Masked first and cut after, or the cut could leave a piece of a secret that no longer looks like one. */
export function argumentsPreview(call: ToolCall, maxLength: number, masker: Masker): string {
  const args = argumentsOf(call);
  return clip(escapeControls(args ? masker.json(args) : masker.text(call.arguments)), maxLength);
}

function withStep(notices: readonly Notice[], step: ProgressStep, { separate }: FeedbackSettings): readonly Notice[] {
  const last = notices.at(-1);
  if (separate || !last || last[0]?.kind === "interim") return [...notices, [step]];
  return notices.with(-1, [...last, step]);
}

function withResult(notices: readonly Notice[], event: EventOf<"tool.finished">, masker: Masker): readonly Notice[] {
  const last = notices.at(-1);
  const step = last?.at(-1);
  if (!last || step?.kind !== "call") return notices;
  const { outcome, durationMs, body } = event;
  const reason =
    outcome === "ok"
      ? undefined
      : clip(escapeControls(firstLine(masker.text(body.reason ?? body.text))), MAX_REASON_LENGTH);
  return notices.with(-1, last.with(-1, { ...step, result: { outcome, durationMs, reason } }));
}

function retryNote({ failure: failed }: RunState, { until, at }: EventOf<"run.waiting">): string {
  const cause = (failed && RETRY_CAUSES[failed.failure.kind]) ?? "failed";
  const status = failed?.failure.status ? ` (${failed.failure.status})` : "";
  return `The model ${cause}${status}; retrying in ${formatDuration(Math.round(Math.max(0, until - at) / 100) * 100)}`;
}

/** What the chat should show after `event`, given the state `before` it. Returns the same array if nothing changes. */
export function noticesAfter(
  notices: readonly Notice[],
  event: RunEvent,
  before: RunState,
  masker: Masker,
): readonly Notice[] {
  const settings = before.start.feedback;
  if (!settings) return notices;
  const note = (text: string): readonly Notice[] =>
    settings.separate ? notices : withStep(notices, { kind: "note", text }, settings);
  switch (event.type) {
    case "model.replied": {
      const { message } = event.body;
      if (callsOf(message).length === 0) return notices;
      const parts = split(parseMarkdown(masker.prose(textOf(message))), MAX_INTERIM_LENGTH);
      return parts.length > 0 ? [...notices, ...parts.map((text): Notice => [{ kind: "interim", text }])] : notices;
    }
    case "tool.started": {
      const [call] = before.openCalls;
      // A call that is run again after a crash keeps its step.
      if (!call || before.startedCall) return notices;
      const preview = argumentsPreview(call, settings.maxArgsLength, masker);
      return withStep(notices, { kind: "call", tool: call.name, arguments: preview, startedAt: event.at }, settings);
    }
    case "tool.finished":
      return before.startedCall ? withResult(notices, event, masker) : notices;
    case "run.waiting":
      return note(retryNote(before, event));
    case "context.compacted":
      return note("The context window is full; retrying without older messages");
    default:
      return notices;
  }
}
