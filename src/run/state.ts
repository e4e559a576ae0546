import type { Decision, EventOf, RunEvent, Verdict, Wait } from "./events.ts";
import {
  callsOf,
  type InboundFile,
  type Message,
  type ToolCall,
  type Turn,
  textParts,
  type UserMessage,
  withoutImages,
} from "./messages.ts";
import { samePlace } from "./principal.ts";

/** A request to approve the first open call. */
export interface Approval {
  request: EventOf<"approval.requested">;
  /** What came as a signal, until it is on record as the verdict. */
  heard?: Decision;
  verdict?: Verdict;
}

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
  const { history, input, files = [] } = start.body;
  const { maxTokens } = start.settings;
  return {
    start,
    history,
    messages: [input],
    files,
    filesRefused: 0,
    steering: [],
    refusals: 0,
    justSent: false,
    maxTokens,
    round: 0,
    openCalls: [],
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
  if (signal.kind === "stop") return { ...state, stopRequested: true };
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

export function apply(state: RunState | undefined, event: RunEvent): RunState {
  if (event.type === "run.started") return begin(event);
  if (!state) throw new Error(`A run begins with run.started, not ${event.type}.`);
  switch (event.type) {
    case "run.resumed":
      return { ...state, resumes: state.resumes + 1 };
    case "run.signalled":
      return signalled(state, event);
    case "run.steered":
      return withSteering({ ...state, steering: [...state.steering, event.body.input] });
    case "file.received":
      return withFile(state, event);
    case "images.dropped": {
      const blind = (turn: Turn): Turn => withoutImages(turn, "this model refused it");
      return { ...state, history: state.history.map(blind), messages: blind(state.messages), failure: undefined };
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
      return withSteering({
        ...state,
        messages: [
          ...state.messages,
          { role: "tool", callId: event.callId, outcome: event.outcome, parts: textParts(event.body.text) },
        ],
        openCalls: state.openCalls.filter(({ id }) => id !== event.callId),
        startedCall: undefined,
        approval: undefined,
        justSent: event.forwarded !== undefined && samePlace(event.forwarded.to, state.start.replyTo),
      });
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
