import type { AssistantMessage, ToolOutcome, Turn, UserMessage } from "./messages.ts";
import type { FinishReason, ModelFailure, ModelRef, Usage } from "./model.ts";
import type { Address, Principal } from "./principal.ts";
import type { ToolSpec } from "./tool.ts";

/*
 * These shapes are a stored format. Add fields and types freely; to change one, raise EVENT_VERSION and keep
 * reading the old form. Whatever a person, model or tool wrote goes under `body`, which is stored apart.
 */
export const EVENT_VERSION = 1;

export interface PromptPart {
  name: string;
  /** Changes whenever the text does. */
  version: string;
  text: string;
}

export interface RunSettings {
  maxTokens: number;
  temperature?: number;
  maxRounds: number;
  maxRetries: number;
  retryBackoffMs: number;
}

export interface FeedbackSettings {
  separate: boolean;
  maxArgsLength: number;
}

export interface WithheldTool {
  name: string;
  reason: string;
}

export interface RunStarted {
  type: "run.started";
  agentId: string;
  trigger: { kind: "message"; messageId: string; receivedAt: number };
  principal: Principal;
  /** The run that asked for this one, or the point of another run that this one goes on from. */
  source?: { kind: "parent" | "fork"; run: string; position: number };
  replyTo: Address;
  /** Absent when the chat is not shown tool calls. */
  feedback?: FeedbackSettings;
  model: ModelRef;
  settings: RunSettings;
  offered: string[];
  withheld: WithheldTool[];
  body: { root: string; tools: ToolSpec[]; prompt: PromptPart[]; history: Turn[]; input: UserMessage };
}

export interface Signal {
  kind: "stop";
}

export interface Wait {
  reason: "retry";
  until: number;
}

export type EndReason = "answered" | "model_failed" | "round_limit" | "resume_limit" | "text_lost" | "stopped";

export interface RunEnded {
  type: "run.ended";
  status: "completed" | "failed" | "cancelled";
  reason: EndReason;
  /** What the person is told: the answer, or why there is none. */
  body: { text: string };
}

interface AttemptEnded {
  round: number;
  durationMs: number;
  usage?: Usage;
}

export type NewEvent =
  | RunStarted
  /** The process that held the run died, or could not go on with it. */
  | { type: "run.resumed" }
  | { type: "run.signalled"; signal: Signal }
  | ({ type: "run.waiting" } & Wait)
  | { type: "context.compacted"; keptTurns: number }
  /** The model's own limit is lower than ours, so it alone applies from here on. */
  | { type: "max_tokens.dropped" }
  | { type: "model.requested"; round: number; model: ModelRef; body: { request: string } }
  | (AttemptEnded & {
      type: "model.replied";
      finish: FinishReason;
      body: { message: AssistantMessage; response: string };
    })
  | (AttemptEnded & { type: "model.failed"; failure: ModelFailure; body: { error: string; response: string } })
  | { type: "tool.started"; callId: string; tool: string; repeatable: boolean }
  | {
      type: "tool.finished";
      callId: string;
      tool: string;
      outcome: ToolOutcome;
      /** Absent when the call never ran, or its end was not seen. */
      durationMs?: number;
      body: { text: string; reason?: string };
    }
  | RunEnded;

export type RunEvent = NewEvent & { at: number };

export type EventOf<Type extends RunEvent["type"]> = Extract<RunEvent, { type: Type }>;
