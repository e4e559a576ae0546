import type { EventOf, NewEvent, Wait } from "../run/events.ts";
import type { InboundFile, ToolCall, ToolOutcome } from "../run/messages.ts";

export type Step =
  | { kind: "fetch-file"; file: InboundFile }
  | { kind: "ask-model" }
  | { kind: "use-tool"; call: ToolCall }
  | { kind: "await-task"; task: EventOf<"task.started"> }
  | { kind: "await-answer" }
  /** A decision that needs no I/O. */
  | { kind: "record"; event: NewEvent }
  | ({ kind: "wait" } & Wait)
  | { kind: "done" };

export const record = (event: NewEvent): Step => ({ kind: "record", event });

/** Gives a call its result without running it. `reason` is for the chat and `text` for the model. */
export function settle(call: ToolCall, outcome: ToolOutcome, reason: string, text: string): Step {
  return record({ type: "tool.finished", callId: call.id, tool: call.name, outcome, body: { text, reason } });
}
