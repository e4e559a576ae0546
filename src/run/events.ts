import type { Cause, Lineage } from "./causes.ts";
import type { AssistantMessage, InboundFile, Taint, ToolCall, ToolOutcome, Turn, UserMessage } from "./messages.ts";
import type { FinishReason, ModelFailure, ModelRef, ThinkingLevel, Usage } from "./model.ts";
import type { Address, Principal } from "./principal.ts";
import type { Assignment } from "./tasks.ts";
import type { SavedFile, ToolSpec } from "./tool.ts";

/*
 * These shapes are a stored format. Add fields and types freely; to change one, raise EVENT_VERSION and keep
 * reading the old form. Whatever a person, model or tool wrote goes under `body`, which is stored apart.
 */
export const EVENT_VERSION = 1;

export interface PromptPart {
  name: string;
  /** Changes whenever the text does. */
  version: string;
  /** The files that it was read from. Absent if the gateway wrote it. */
  source?: string;
  text: string;
}

export interface RunSettings {
  maxTokens: number;
  temperature?: number;
  thinking?: ThinkingLevel;
  maxRounds: number;
  maxRetries: number;
  retryBackoffMs: number;
  /** How many waiting messages may join the run after a tool. */
  maxSteering?: number;
  maxUpload?: number;
  /** The time that it may spend in its model and tools. */
  timeLimitMs?: number;
}

export interface FeedbackSettings {
  separate: boolean;
  maxArgsLength: number;
}

export interface StreamingSettings {
  throttleMs: number;
  minGrowth: number;
}

/**
 * A guest asks; or a member does, with a guest's words in the history; or every member's calls wait; or a command
 * that is not confined follows what came from the web.
 */
export type ApprovalReason = "guest" | "guest_in_history" | "policy" | "web";

export interface ApprovalSettings {
  /** Whose calls wait, and why. */
  tools: string[];
  because?: ApprovalReason;
  /** Whose calls wait once the run has read such words. */
  after?: Partial<Record<Taint, string[]>>;
  /** By tool, the values of `action` that wait only after a guest's words. */
  looks?: Record<string, readonly string[]>;
  /** Where requests go. With none, such a call is denied at once. */
  ask: Address[];
  timeoutMs: number;
}

export interface WithheldTool {
  name: string;
  reason: string;
}

/** By name, for how many more rounds of calls each hidden tool is offered. */
export type Revealed = Record<string, number>;

export type ToolPolicy = "reuse_result" | "re_execute" | "mock_result" | "forbid_replay";

/** How a fork goes on from the events that it has taken over. */
export interface ReplaySettings {
  checkpoint: string;
  /** The source's recorded replies stand in for a model. */
  captured: boolean;
  /** By tool name, with `*` for the others. */
  policies: Record<string, ToolPolicy>;
  promptVersion?: string;
  /** The configured model whose address and keys serve one that has no entry. */
  via?: string;
  maxCostUsd?: number;
  /** The source's. A fork has nobody to ask, so it only reads from them which calls would have waited. */
  approval?: ApprovalSettings;
}

/** Where an imported run comes from. */
export interface Origin {
  format: "openclaw-session" | "openclaw-trajectory" | "picoclaw-session" | "export";
  /** The id that it had there. */
  run?: string;
  /** What the file could not tell, a sentence each. They are ours, and quote nothing of the file. */
  gaps: string[];
}

export interface RunStarted {
  type: "run.started";
  agentId: string;
  /** The dispatch rule that chose the agent. */
  rule?: string;
  trigger: Cause & { messageId: string; receivedAt: number };
  lineage?: Lineage;
  principal: Principal;
  /** The run that asked for this one, or the point of another run that this one goes on from. */
  source?: { kind: "parent" | "fork"; run: string; position: number };
  replay?: ReplaySettings;
  origin?: Origin;
  /** The named key that asked for a fork. The principal stays the source's, whose authority its tools have. */
  key?: string;
  replyTo: Address;
  /** Absent when the chat is not shown tool calls. */
  feedback?: FeedbackSettings;
  placeholder?: string;
  streaming?: StreamingSettings;
  approval?: ApprovalSettings;
  model: ModelRef;
  fallbacks?: string[];
  routing?: { score: number; threshold: number; light: boolean };
  settings: RunSettings;
  offered: string[];
  withheld: WithheldTool[];
  discovery?: { ttl: number; hidden: string[]; revealed: Revealed };
  /** The conversation has turns before `history`, which the model gets as a summary or not at all. */
  abridged?: boolean;
  body: {
    root: string;
    /** The offered and the hidden. */
    tools: ToolSpec[];
    prompt: PromptPart[];
    history: Turn[];
    input: UserMessage;
    files?: InboundFile[];
    /** Set for a run that asks no model: it makes this one call, and reports the result. */
    call?: ToolCall;
    /** A fork's results for `mock_result`, by tool name. */
    mocks?: Record<string, string>;
  };
}

/** `unreachable`: no member got the request. `withdrawn`: the run ended first. */
export type Verdict = "approved" | "denied" | "timeout" | "unreachable" | "withdrawn";

export interface Decision {
  callId: string;
  verdict: Verdict;
  /** The member's principal id. */
  by?: string;
}

export type Signal = { kind: "stop" | "timeout" } | ({ kind: "decision" } & Decision);

/** `pace` is a model's `rpm`. */
export type Wait =
  { reason: "retry" | "pace" | "approval"; until: number } | { reason: "task" | "answer"; until?: undefined };

export type EndReason =
  | "answered"
  /** A tool has sent the chat something, and the model had nothing to add. */
  | "sent"
  | "files_refused"
  | "model_failed"
  | "round_limit"
  | "resume_limit"
  | "text_lost"
  | "time_limit"
  | "command_failed"
  | "cost_limit"
  /** A fork came to a step that its policies or its source's record do not allow. */
  | "replay_refused"
  /** An imported run whose file ends in the middle of it. */
  | "unfinished"
  | "stopped";

export interface FileReceived {
  type: "file.received";
  outcome: "ok" | "refused";
  /** The model that turned speech into text. */
  transcriber?: ModelRef;
  /** `parts` join the person's message. `says` is for the chat. */
  body: { parts: UserMessage["parts"]; says?: string; saved?: SavedFile[] };
}

export type RunStatus = "running" | "waiting" | RunEnded["status"];

export interface RunEnded {
  type: "run.ended";
  status: "completed" | "failed" | "cancelled";
  reason: EndReason;
  /** What the person is told: the answer, or why there is none. Empty if they know all already. */
  body: { text: string };
}

interface AttemptEnded {
  round: number;
  durationMs: number;
  usage?: Usage;
  /** At the prices of that moment. Absent if they were unknown. */
  costUsd?: number;
}

export type NewEvent =
  | RunStarted
  /** The process that held the run died, or could not go on with it. */
  | { type: "run.resumed" }
  | { type: "run.signalled"; signal: Signal }
  /** It may not go on, and ends like this once its open calls are settled. */
  | (Omit<RunEnded, "type"> & { type: "run.halted" })
  | { type: "run.waiting"; reason: "retry" | "pace"; until: number }
  /** The person wrote again. Calls that have not started are skipped, and the message follows their results. */
  | { type: "run.steered"; messageId: string; body: { input: UserMessage } }
  | (FileReceived & { durationMs: number })
  /** The model refused a request with pictures, so they are left out from here on. */
  | { type: "images.dropped" }
  | { type: "approval.requested"; callId: string; tool: string; until: number; because?: ApprovalReason }
  | ({ type: "approval.decided"; tool: string } & Decision)
  /** The call's arguments are a question for the person, whose answer will be its result. */
  | { type: "question.asked"; callId: string; tool: string }
  | { type: "context.compacted"; keptTurns: number }
  /** The model's own limit is lower than ours, so it alone applies from here on. */
  | { type: "max_tokens.dropped" }
  | {
      type: "model.requested";
      round: number;
      model: ModelRef;
      /** No provider was sent these bytes: they show the request in our own form. */
      reconstructed?: true;
      body: { request: string };
    }
  | (AttemptEnded & {
      type: "model.replied";
      finish: FinishReason;
      body: { message: AssistantMessage; response: string };
    })
  | (AttemptEnded & {
      type: "model.failed";
      model?: ModelRef;
      failure: ModelFailure;
      /** Whether another model, entry or key was left to try. */
      more?: boolean;
      body: { error: string; response: string };
    })
  | { type: "tool.started"; callId: string; tool: string; repeatable: boolean }
  | (Pick<Assignment, "agentId" | "background"> & {
      type: "task.started";
      callId: string;
      tool: string;
      body: Pick<Assignment, "prompt" | "label">;
    })
  | {
      type: "tool.finished";
      callId: string;
      tool: string;
      outcome: ToolOutcome;
      /** Absent when the call never ran, or its end was not seen. */
      durationMs?: number;
      /** Where the tool sent something, and its length in characters or bytes. */
      forwarded?: { to: Address; size: number };
      reveals?: string[];
      taints?: Taint[];
      costUsd?: number;
      body: { text: string; reason?: string; saved?: SavedFile[] };
    }
  | RunEnded;

export type RunEvent = NewEvent & {
  at: number;
  /** In a fork: it was taken from a record or a mock, so no provider was paid and no tool ran. */
  replayed?: true;
};

export type EventOf<Type extends RunEvent["type"]> = Extract<RunEvent, { type: Type }>;
