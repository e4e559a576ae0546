import type { RunEnded } from "../run/events.ts";
import type { OutboxKind, ToolOutcome } from "../run/messages.ts";
import type { Address } from "../run/principal.ts";

/** Text in a step is already masked and cut. */
export type ProgressStep = {
  /** When it first showed. */
  at: number;
  /** Something else has appeared in the chat since, so the next step starts a new notice below that. */
  closes?: boolean;
} & (
  | {
      kind: "call";
      id: string;
      tool: string;
      arguments: string;
      /** Absent while it waits for approval. */
      startedAt?: number;
      result?: { outcome: ToolOutcome; durationMs?: number; reason?: string };
    }
  /** Something that the gateway did, such as a retry. */
  | { kind: "note"; text: string }
  /** What the model said beside its calls. */
  | { kind: "interim"; markdown: string }
);

/** Steps that are shown together: an interim text, one call in separate mode, or else all that happened between two texts. */
export type Notice = readonly ProgressStep[];

/** What stands below the notices for the time being. */
export interface Tail {
  kind: "placeholder" | "draft";
  markdown: string;
}

interface Envelope {
  run: string;
  to: Address;
}

/** Carries the run's whole progress, so the newest message stands for any that was lost. */
export interface ToolFeedback extends Envelope {
  kind: "tool_feedback";
  separate: boolean;
  notices: readonly Notice[];
  tail?: Tail;
  /** Set on all but a run's first: how many of the notices date from before, and so may have been sent by another process. */
  earlier?: number;
  ended?: RunEnded["status"];
  /** The answer has been dealt with, so no draft need be kept for it. */
  answered?: boolean;
}

export type Outbound =
  | ToolFeedback
  | (Envelope & { kind: "typing"; on: boolean })
  /** The content is in the outbox, under `id`. */
  | (Envelope & { kind: OutboxKind; id: number });
