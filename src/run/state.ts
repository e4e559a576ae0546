import type { EventOf, RunEvent, Wait } from "./events.ts";
import { callsOf, type Message, type ToolCall, type Turn, textParts } from "./messages.ts";

export interface RunState {
  start: EventOf<"run.started">;
  /** The earlier turns that the model still gets. */
  history: Turn[];
  /** This turn so far. */
  messages: Message[];
  maxTokens?: number;
  /** How many replies the model has given. */
  round: number;
  lastReply?: EventOf<"model.replied">;
  /** Calls of the last reply that have no result yet, in order. */
  openCalls: ToolCall[];
  /** Set while the first open call runs. Found in a stored run, it means that the call was cut off. */
  startedCall?: EventOf<"tool.started">;
  /** The last attempt, if it failed and nothing has been done about it yet. */
  failure?: EventOf<"model.failed">;
  /** Retries spent on the present round. */
  retries: number;
  waiting?: Wait;
  stopRequested: boolean;
  resumes: number;
  end?: EventOf<"run.ended">;
}

function begin(start: EventOf<"run.started">): RunState {
  const { history, input } = start.body;
  const { maxTokens } = start.settings;
  return {
    start,
    history,
    messages: [input],
    maxTokens,
    round: 0,
    openCalls: [],
    retries: 0,
    stopRequested: false,
    resumes: 0,
  };
}

export function apply(state: RunState | undefined, event: RunEvent): RunState {
  if (event.type === "run.started") return begin(event);
  if (!state) throw new Error(`A run begins with run.started, not ${event.type}.`);
  switch (event.type) {
    case "run.resumed":
      return { ...state, resumes: state.resumes + 1 };
    case "run.signalled":
      return { ...state, stopRequested: true };
    case "run.waiting":
      return { ...state, waiting: event, failure: undefined, retries: state.retries + 1 };
    case "context.compacted":
      return { ...state, history: state.history.slice(state.history.length - event.keptTurns), failure: undefined };
    case "max_tokens.dropped":
      return { ...state, maxTokens: undefined, failure: undefined };
    case "model.requested":
      return { ...state, waiting: undefined };
    case "model.failed":
      return { ...state, failure: event, waiting: undefined };
    case "model.replied":
      return {
        ...state,
        messages: [...state.messages, event.body.message],
        round: state.round + 1,
        lastReply: event,
        openCalls: callsOf(event.body.message),
        retries: 0,
      };
    case "tool.started":
      return { ...state, startedCall: event };
    case "tool.finished":
      return {
        ...state,
        messages: [
          ...state.messages,
          { role: "tool", callId: event.callId, outcome: event.outcome, parts: textParts(event.body.text) },
        ],
        openCalls: state.openCalls.filter(({ id }) => id !== event.callId),
        startedCall: undefined,
      };
    case "run.ended":
      return { ...state, end: event };
  }
}

export function fold(events: readonly RunEvent[]): RunState {
  const state = events.reduce<RunState | undefined>(apply, undefined);
  if (!state) throw new Error("A run has at least one event.");
  return state;
}
