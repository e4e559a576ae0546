import type { Notice, ProgressStep } from "../../bus/messages.ts";
import type { Cause } from "../../run/causes.ts";
import type { EventOf, FeedbackSettings, RunEvent } from "../../run/events.ts";
import { argumentsOf, callsOf, type ToolCall, textOf } from "../../run/messages.ts";
import type { FailureKind } from "../../run/model.ts";
import { samePlace } from "../../run/principal.ts";
import type { RunState } from "../../run/state.ts";
import { counted } from "../../text/amounts.ts";
import { clip, firstLine } from "../../text/clip.ts";
import { escapeControls } from "../../text/controls.ts";
import { formatDuration } from "../../text/duration.ts";
import type { Masker } from "../../text/mask.ts";

type CallStep = Extract<ProgressStep, { kind: "call" }>;

const MAX_REASON_LENGTH = 120;

/** Calls that no message in the chat has asked for say whose they are. */
const HEADINGS: Readonly<Partial<Record<Cause["kind"], string>>> = {
  task: "A subagent is at work",
  job: "A scheduled job is at work",
};

const CAUSES: Readonly<Partial<Record<FailureKind, string>>> = {
  rate_limit: "is rate limited",
  timeout: "timed out",
  network: "could not be reached",
  empty: "gave an empty reply",
  auth: "refused its key",
  billing: "has no credit left",
  not_found: "was not found",
};

/** Masked first and cut after, or the cut could leave a piece of a secret that no longer looks like one. */
export function argumentsPreview(call: ToolCall, maxLength: number, masker: Masker): string {
  const args = argumentsOf(call);
  return clip(escapeControls(args ? masker.json(args) : masker.text(call.arguments)), maxLength);
}

function withStep(notices: readonly Notice[], step: ProgressStep, { separate }: FeedbackSettings): readonly Notice[] {
  const last = notices.at(-1);
  if (separate || !last || last.at(-1)?.closes) return [...notices, [step]];
  return notices.with(-1, [...last, step]);
}

function closed(notices: readonly Notice[]): readonly Notice[] {
  const last = notices.at(-1);
  const step = last?.at(-1);
  return last && step ? notices.with(-1, last.with(-1, { ...step, closes: true })) : notices;
}

function resultOf({ outcome, durationMs, body }: EventOf<"tool.finished">, masker: Masker): CallStep["result"] {
  if (outcome === "ok") return { outcome, durationMs };
  const reason = clip(escapeControls(firstLine(masker.text(body.reason ?? body.text))), MAX_REASON_LENGTH);
  return { outcome, durationMs, reason };
}

function faultOf({ start, failure: failed }: RunState): string {
  const cause = (failed && CAUSES[failed.failure.kind]) ?? "failed";
  const status = failed?.failure.status ? ` (${failed.failure.status})` : "";
  return `${(start.fallbacks?.length && failed?.model?.name) || "The model"} ${cause}${status}`;
}

function waitNote(before: RunState, { reason, until, at }: EventOf<"run.waiting">): string {
  const time = formatDuration(Math.round(Math.max(0, until - at) / 100) * 100);
  return reason === "pace" ? `Waiting ${time} for the model's rpm limit` : `${faultOf(before)}; retrying in ${time}`;
}

/** What the chat should show after `event`, given the state `before` it. Returns the same array if nothing changes. */
export function noticesAfter(
  notices: readonly Notice[],
  event: RunEvent,
  before: RunState,
  masker: Masker,
): readonly Notice[] {
  const { feedback: settings, streaming, replyTo, trigger } = before.start;
  const { at } = event;
  // Text that was streamed has been seen, so it stays even where calls are not shown.
  if (event.type === "model.replied" && (settings || streaming) && trigger.kind !== "task") {
    const markdown = masker.prose(textOf(event.body.message));
    const interim = callsOf(event.body.message).length > 0 && markdown.trim();
    return interim ? [...notices, [{ kind: "interim", markdown, at, closes: true }]] : notices;
  }
  if (!settings) return notices;

  const note = (text: string): readonly Notice[] =>
    settings.separate ? notices : withStep(notices, { kind: "note", text, at }, settings);
  /** Changes the first open call's step, which is added if it is not shown yet. */
  const withCall = (change: Partial<CallStep>): readonly Notice[] => {
    const [call] = before.openCalls;
    const last = notices.at(-1);
    const step = last?.at(-1);
    if (!call) return notices;
    if (last && step?.kind === "call" && step.id === call.id)
      return notices.with(-1, last.with(-1, { ...step, ...change }));
    const preview = argumentsPreview(call, settings.maxArgsLength, masker);
    const heading = notices.length === 0 && HEADINGS[trigger.kind];
    return withStep(
      heading ? note(heading) : notices,
      { kind: "call", id: call.id, tool: call.name, arguments: preview, at, ...change },
      settings,
    );
  };
  switch (event.type) {
    case "approval.requested":
      return withCall({});
    case "tool.started":
      // A call that is run again after a crash keeps its step.
      return before.startedCall ? notices : withCall({ startedAt: at });
    case "tool.finished": {
      if (!before.startedCall && !before.approval && event.outcome !== "denied") return notices;
      const after = withCall({ result: resultOf(event, masker) });
      return event.forwarded && samePlace(event.forwarded.to, replyTo) ? closed(after) : after;
    }
    case "run.steered": {
      // Messages that come in together share one note.
      if (before.steering.length > 0 || before.messages.at(-1)?.role === "user") return notices;
      const skipped = before.openCalls.length;
      return closed(note(`A new message came in${skipped ? `; skipping ${counted(skipped, "call")}` : ""}`));
    }
    case "run.waiting":
      return note(waitNote(before, event));
    case "model.requested": {
      if (!before.failure?.more) return notices;
      const { name } = event.model;
      return note(`${faultOf(before)}; trying ${name === before.failure.model?.name ? "its next key or entry" : name}`);
    }
    case "context.compacted":
      return note("The context window is full; retrying without older messages");
    case "images.dropped":
      return note("The model refused the picture; retrying without it");
    default:
      return notices;
  }
}
