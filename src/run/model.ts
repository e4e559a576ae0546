import type { AssistantMessage, Message } from "./messages.ts";
import type { ToolSpec } from "./tool.ts";

export interface ModelRef {
  /** The name that the operator gave it. */
  name: string;
  provider: string;
  id: string;
  /** Which of that name's entries and keys, from 0. */
  route?: number;
  /** The name of the config key or variable that holds its API key. */
  credential?: string;
}

export const THINKING_LEVELS = ["off", "low", "medium", "high", "xhigh", "adaptive"] as const;

export type ThinkingLevel = (typeof THINKING_LEVELS)[number];

export interface ModelRequest {
  system: string;
  messages: Message[];
  tools: ToolSpec[];
  /** Absent leaves the limit to the provider. */
  maxTokens?: number;
  temperature?: number;
  /** In place of the level that the model is configured with. */
  thinking?: ThinkingLevel;
  /** How many leading messages stand in another history than they were written in. Signatures over it no longer hold. */
  rewritten?: number;
}

export interface Usage {
  /** Cached tokens included. */
  inputTokens: number;
  cachedInputTokens: number;
  /** Those that were written to the cache, where that has a price of its own. */
  cacheWriteTokens?: number;
  outputTokens: number;
}

export type FinishReason = "stop" | "length" | "filtered";

export type FailureKind =
  | "auth"
  | "billing"
  | "rate_limit"
  | "timeout"
  | "network"
  | "server"
  | "empty"
  | "context_overflow"
  | "not_found"
  | "rejected"
  | "unconfigured";

export interface ModelFailure {
  kind: FailureKind;
  status?: number;
  retryAfterMs?: number;
  /** The refusal names the reply length that was asked for as more than the model has room for. */
  overMaxTokens?: boolean;
}

/** `response` is the body as it came over the wire, however far it got. */
export type Attempt = { response: string; usage?: Usage; costUsd?: number } & (
  | { ok: true; message: AssistantMessage; finish: FinishReason }
  | { ok: false; failure: ModelFailure; error: string }
);

export interface Envelope {
  url: URL;
  headers: Record<string, string>;
}

/** A request as it would leave. */
export interface Draft extends Envelope {
  body: string;
  /** Where another program should look for the key. */
  keyVariable: string;
  customHeaders: string[];
}

export interface ModelCall {
  signal: AbortSignal;
  /** Awaited with the exact request body before it leaves. `envelope` has the key in it, so it is not for the record. */
  sending(body: string, envelope?: Envelope): Promise<void>;
  /** Called as the reply comes in. `text` gives its visible text so far, and is for callers that need it only now and then. */
  writing?(text: () => string): void;
}

export interface Model {
  ref: ModelRef;
  /** One attempt. A failure is a result; only an abort, a `Halt` or an error from `sending` throws. */
  complete(request: ModelRequest, call: ModelCall): Promise<Attempt>;
}

export interface Transcriber {
  ref: ModelRef;
  /** Throws an error that is fit to show. */
  transcribe(audio: File, signal: AbortSignal): Promise<string>;
}

export interface Painter {
  ref: ModelRef;
  /** The picture, or where the provider has put it. Throws likewise. */
  paint(prompt: string, size: string | undefined, signal: AbortSignal): Promise<Uint8Array | URL>;
}

export interface Embedder {
  ref: ModelRef;
  /** A vector for each text, all of one size. Throws likewise. */
  embed(texts: readonly string[], signal: AbortSignal): Promise<Float32Array[]>;
}

/** What a model can be set to do besides answering. */
export type Role = "ocr" | "drawing" | "transcription" | "embedding";

/** All that could answer one run: its model's entries and keys, then its fallbacks'. */
export interface Lineup {
  /** The one to ask now, or when `rpm` will allow one. It is one of `avoid` only if there is no other. */
  pick(avoid: readonly ModelRef[]): Promise<Model | { until: number }>;
  hasBesides(avoid: readonly ModelRef[]): boolean;
}

export const sameRoute = (a: ModelRef, b: ModelRef): boolean => a.name === b.name && (a.route ?? 0) === (b.route ?? 0);

/** The name of the failure lab's model. It is always there, and no chat can choose it. */
export const LAB_MODEL = "(demo)";

/** The models that are configured. */
export interface Models {
  default: ModelRef;
  /** Reads the text in images. */
  reader?: Lineup;
  painter?: Painter;
  transcriber?: Transcriber;
  embedder?: Embedder;
  /** Why a role has no model, although one is named for it. */
  faults: Partial<Record<Role, string>>;
  /** What a chat may choose from. */
  names: readonly string[];
  /** The command line has chosen, which overrides every other choice. */
  fixed?: boolean;
  /** Throws, with the cause, if it cannot be used. A bare id with no entry borrows the address and keys of `via`. */
  named(name: string, via?: string): ModelRef;
  /** That one and no other. Throws likewise. */
  only(name: string, via?: string): Lineup;
  /** Writes a request and sends nothing. Throws likewise. */
  draft(name: string, request: ModelRequest): Promise<Draft>;
  /** The same as `named`, but the cause goes to the log, once. */
  usable(name: string): ModelRef | undefined;
  /** Leaves out those that cannot be used. If that is all of them, the default model stands in. */
  lineup(names: readonly string[]): Lineup;
}

/** Whether the failure is a verdict on the request, and says nothing about the key or the server. */
export const faultsRequest = (kind: FailureKind): boolean => kind === "rejected" || kind === "context_overflow";
