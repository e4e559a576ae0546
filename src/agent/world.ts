import type { FileReceived, NewEvent } from "../run/events.ts";
import type { InboundFile } from "../run/messages.ts";
import type { Lineup } from "../run/model.ts";
import type { RunState } from "../run/state.ts";
import type { Task } from "../run/tasks.ts";
import type { Forward, Tool } from "../run/tool.ts";

export interface Run {
  readonly state: RunState;
  /** Resolves once the event is in the journal and in `state`, and `forward` in the outbox. */
  record(event: NewEvent, along?: { forward?: Forward }): Promise<void>;
  /** Records what has happened outside since the run began, such as the person's answer or further messages. */
  listen(): Promise<void>;
  /** A reply's text so far. It is live only, and never on record. */
  writing(text: () => string): void;
}

/** All that a run can touch. */
export interface World {
  /** The key of the conversation that tools keep their state for. */
  conversation: string;
  models: Lineup;
  tools: readonly Tool[];
  /** A refusal is a result; only an abort throws. */
  fetchFile(file: InboundFile, state: RunState): Promise<FileReceived>;
  task(id: string): Promise<Task>;
  redact(text: string): string;
  signal: AbortSignal;
}

export const since = (start: number): number => Math.round(performance.now() - start);
