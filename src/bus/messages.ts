import type { RunEnded } from "../run/events.ts";
import type { ToolOutcome } from "../run/messages.ts";
import type { Address } from "../run/principal.ts";
import type { RichText } from "../text/rich.ts";

/** Text in a step is already masked and cut. */
export type ProgressStep =
  | {
      kind: "call";
      tool: string;
      arguments: string;
      startedAt: number;
      result?: { outcome: ToolOutcome; durationMs?: number; reason?: string };
    }
  /** Something that the gateway did, such as a retry. */
  | { kind: "note"; text: string }
  /** What the model said beside its calls. */
  | { kind: "interim"; text: RichText };

/** Steps that are shown together: an interim text, one call in separate mode, or else all that happened between two texts. */
export type Notice = readonly ProgressStep[];

interface Envelope {
  run: string;
  to: Address;
}

/** Carries the run's whole progress, so the newest message stands for any that was lost. */
export interface ToolFeedback extends Envelope {
  kind: "tool_feedback";
  separate: boolean;
  notices: readonly Notice[];
  /** How many of the notices date from before the run was last read from the store, and so may have been sent. */
  earlier: number;
  ended?: RunEnded["status"];
}

export type Outbound =
  | ToolFeedback
  | (Envelope & { kind: "typing" })
  /** The text is in the outbox, under `id`. */
  | (Envelope & { kind: "answer"; id: number });
