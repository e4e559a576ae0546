import type { Decision, EventOf, Revealed, RunEvent, Verdict } from "./events.ts";
import {
  callsOf,
  type InboundFile,
  type Message,
  type Taint,
  type ToolCall,
  type Turn,
  taintsOf,
  textParts,
  type UserMessage,
  withoutImages,
} from "./messages.ts";
import { faultsRequest, type ModelRef } from "./model.ts";
import { samePlace } from "./principal.ts";

/** A request to approve the first open call. */
export interface Approval {
  request: EventOf<"approval.requested">;
  /** What came as a signal, until it is on record as the verdict. */
  heard?: Decision;
  verdict?: Verdict;
}

/** A failed attempt, and how many retries had been spent before it. */
export type Setback = EventOf<"model.failed"> & { pass: number };

export interface RunState {
  start: EventOf<"run.started">;
  /** The earlier turns that the model still gets. */
  history: Turn[];
  /** This turn so far. */
  messages: Message[];
  /** The files of the person's message that have not been fetched yet. */
  files: InboundFile[];
  filesRefused: number;
  /** Messages that wait for the open calls to be settled, since a result must follow its call directly. */
  steering: UserMessage[];
  approval?: Approval;
  /** Requests for approval that were not granted. */
  refusals: number;
  /** Whether the last call sent something to the asking chat. */
  justSent: boolean;
  maxTokens?: number;
  /** How many replies the model has given. */
  round: number;
  /** The model of the last request. */
  asked?: ModelRef;
  lastReply?: EventOf<"model.replied">;
  /** Calls of the last reply that have no result yet, in order. */
  openCalls: ToolCall[];
  /** Set while the first open call runs. Found in a stored run, it means that the call was cut off. */
  startedCall?: EventOf<"tool.started">;
  /** Set while the first open call's work is with another run. */
  task?: EventOf<"task.started">;
  /** Set while the first open call waits for the person's answer. */
  question?: EventOf<"question.asked">;
  /** Whether it has started a background task. */
  spawned?: boolean;
  revealed: Revealed;
  /** The present round's failed attempts. */
  setbacks: Setback[];
  /** The last attempt, if it failed and nothing has been done about it yet. */
  failure?: EventOf<"model.failed">;
  /** Retries spent on the present round. */
  retries: number;
  waiting?: EventOf<"run.waiting">;
  stopRequested: boolean;
  timedOut?: boolean;
  halt?: EventOf<"run.halted">;
  /** Spent in the model and in tools. */
  workedMs: number;
  resumes: number;
  end?: EventOf<"run.ended">;
}

function begin(start: EventOf<"run.started">): RunState {
  const { history, input, files = [], call } = start.body;
  const { maxTokens } = start.settings;
  return {
    start,
    history,
    messages: call ? [input, { role: "assistant", parts: [call] }] : [input],
    files,
    filesRefused: 0,
    steering: [],
    refusals: 0,
    justSent: false,
    maxTokens,
    round: 0,
    openCalls: call ? [call] : [],
    revealed: start.discovery?.revealed ?? {},
    setbacks: [],
    workedMs: 0,
    retries: 0,
    stopRequested: false,
    resumes: 0,
  };
}

function withSteering(state: RunState): RunState {
  if (state.openCalls.length > 0 || state.steering.length === 0) return state;
  return { ...state, messages: [...state.messages, ...state.steering], steering: [], justSent: false };
}

function signalled(state: RunState, { signal }: EventOf<"run.signalled">): RunState {
  if (signal.kind !== "decision")
    return signal.kind === "stop" ? { ...state, stopRequested: true } : { ...state, timedOut: true };
  // A decision counts for the one call that it names, and only while that waits.
  const { approval } = state;
  if (approval?.request.callId !== signal.callId || approval.heard || approval.verdict) return state;
  return { ...state, approval: { ...approval, heard: signal } };
}

function withFile(state: RunState, { outcome, body }: EventOf<"file.received">): RunState {
  return {
    ...state,
    messages: state.messages.map((message) =>
      message.role === "user" ? { ...message, parts: [...message.parts, ...body.parts] } : message,
    ),
    files: state.files.slice(1),
    filesRefused: state.filesRefused + Number(outcome === "refused"),
  };
}

/** Counters fall after every round of calls, the one that searched included. */
function revealedAfter({ start, revealed }: RunState, found: readonly string[], roundOver: boolean): Revealed {
  if (!start.discovery) return revealed;
  const { ttl, hidden } = start.discovery;
  const counters = {
    ...revealed,
    ...Object.fromEntries(found.filter((name) => hidden.includes(name)).map((name) => [name, ttl])),
  };
  if (!roundOver) return counters;
  return Object.fromEntries(Object.entries(counters).flatMap(([name, left]) => (left > 1 ? [[name, left - 1]] : [])));
}

function withResult(state: RunState, event: EventOf<"tool.finished">): RunState {
  const { callId, outcome, taints, reveals = [], durationMs = 0, forwarded, body } = event;
  const openCalls = state.openCalls.filter(({ id }) => id !== callId);
  return withSteering({
    ...state,
    messages: [...state.messages, { role: "tool", callId, outcome, parts: textParts(body.text), taints }],
    openCalls,
    revealed: revealedAfter(state, reveals, openCalls.length === 0),
    workedMs: state.workedMs + (state.task || state.question ? 0 : durationMs),
    startedCall: undefined,
    task: undefined,
    question: undefined,
    approval: undefined,
    justSent: forwarded !== undefined && samePlace(forwarded.to, state.start.replyTo),
  });
}

/** A refusal of the old request says nothing about the new one. */
function reworded(state: RunState): RunState {
  return {
    ...state,
    failure: undefined,
    setbacks: state.setbacks.filter(({ failure }) => !faultsRequest(failure.kind)),
  };
}

export function apply(state: RunState | undefined, event: RunEvent): RunState {
  if (event.type === "run.started") return begin(event);
  if (!state) throw new Error(`A run begins with run.started, not ${event.type}.`);
  switch (event.type) {
    case "run.resumed":
      return { ...state, resumes: state.resumes + 1 };
    case "run.signalled":
      return signalled(state, event);
    case "run.halted":
      // The call that was refused had not begun.
      return { ...state, halt: event, startedCall: undefined };
    case "run.steered":
      return withSteering({ ...state, steering: [...state.steering, event.body.input] });
    case "file.received":
      return withFile(state, event);
    case "images.dropped": {
      const blind = (turn: Turn): Turn => withoutImages(turn, "this model refused it");
      return reworded({ ...state, history: state.history.map(blind), messages: blind(state.messages) });
    }
    case "approval.requested":
      return { ...state, approval: { request: event } };
    case "approval.decided":
      return {
        ...state,
        approval: state.approval && { request: state.approval.request, verdict: event.verdict },
        refusals: state.refusals + Number(event.verdict !== "approved"),
      };
    case "run.waiting":
      return {
        ...state,
        waiting: event,
        failure: undefined,
        retries: state.retries + Number(event.reason === "retry"),
      };
    case "context.compacted":
      return reworded({ ...state, history: state.history.slice(state.history.length - event.keptTurns) });
    case "max_tokens.dropped":
      return reworded({ ...state, maxTokens: undefined });
    case "model.requested":
      return { ...state, asked: event.model, waiting: undefined, failure: undefined };
    case "model.failed":
      return {
        ...state,
        failure: event,
        setbacks: [...state.setbacks, { ...event, pass: state.retries }],
        workedMs: state.workedMs + event.durationMs,
        waiting: undefined,
      };
    case "model.replied":
      return {
        ...state,
        messages: [...state.messages, event.body.message],
        round: state.round + 1,
        lastReply: event,
        openCalls: callsOf(event.body.message),
        retries: 0,
        failure: undefined,
        setbacks: [],
        workedMs: state.workedMs + event.durationMs,
      };
    case "tool.started":
      return { ...state, startedCall: event };
    case "task.started":
      return { ...state, task: event, spawned: state.spawned || event.background };
    case "question.asked":
      return { ...state, question: event };
    case "tool.finished":
      return withResult(state, event);
    case "run.ended":
      return { ...state, end: event };
  }
}

export function fold(events: readonly RunEvent[]): RunState {
  const state = events.reduce<RunState | undefined>(apply, undefined);
  if (!state) throw new Error("A run has at least one event.");
  return state;
}

export function awaitsApproval({ approval }: RunState): boolean {
  return approval !== undefined && approval.verdict === undefined;
}

export function isOffered({ start, revealed }: RunState, tool: string): boolean {
  return start.offered.includes(tool) || Object.hasOwn(revealed, tool);
}

export function taintsIn({ start, history, messages }: RunState): Taint[] {
  const marked = taintsOf([...history.flat(), ...messages]);
  // A guest's own turns, and summaries of them, are known by their sender and carry no mark.
  return start.approval?.because === "guest_in_history" ? [...new Set<Taint>([...marked, "guest"])] : marked;
}
