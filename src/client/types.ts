/* What the debug service takes and gives. Times are milliseconds since 1970, and sizes are bytes of UTF-8. */

export type RunStatus = "running" | "waiting" | "completed" | "failed" | "cancelled";

export type FindingCode =
  | "tool_failed"
  | "empty_result"
  | "tool_not_offered"
  | "output_truncated"
  | "context_bloat"
  | "cost_outlier"
  | "tool_loop"
  | "unbacked_claim"
  | "uncomputed_figure"
  | "model_fallback";

export interface Finding {
  code: FindingCode;
  /** The evidence, and then the likely remedy. */
  message: string;
  /** The calls that it is about. */
  callIds?: string[];
}

export interface DebugRun {
  runId: string;
  status: RunStatus;
  mode: "live" | "fork" | "imported";
  agentId: string;
  trigger: "message" | "task" | "result" | "job" | "heartbeat" | "summary";
  startedAt: number;
  endedAt: number | null;
  latencyMs: number | null;
  /** Of the model that was asked last. */
  provider: string;
  model: string;
  /** Cached tokens included. */
  inputTokens: number;
  cachedInputTokens: number;
  outputTokens: number;
  /** Null when a price is unknown. A fork's includes the steps that it took over, so that it compares with its source. */
  costUsd: number | null;
  /** What of `costUsd` this run itself was charged. Null when it was charged nothing, or the price is unknown. */
  spentUsd: number | null;
  question: string | null;
  answer: string | null;
  error: { message: string } | null;
  /** Such as `answered`, `stopped`, `round_limit` or `replay_refused`. Absent while it is open. */
  endReason?: string;
  findings: Finding[];
  channel: string;
  chat: string;
  user: string;
  /** The config key or variable that holds the provider's key. */
  credential: string | null;
  /** The named key of the debug service that started it. */
  key: string | null;
  /** Of the agent's instructions. A replay can ask for it. */
  promptVersion: string | null;
  /** False when the text is not stored, and only the skeleton is left. */
  hasBodies: boolean;
  parentRunId?: string;
  sourceRunId?: string;
  sourceCheckpointId?: string;
  /** What the file of an imported run could not tell. */
  gaps?: string[];
}

export type CheckpointType =
  | "before_prompt_build"
  | "before_model_call"
  | "after_model_call"
  | "before_tool_call"
  | "after_tool_call"
  | "agent_end";

export interface Checkpoint {
  checkpointId: string;
  runId: string;
  /** The round, from 0, and -1 for the end. */
  step: number;
  type: CheckpointType;
  at: number;
  /** The model or the tool. */
  subject?: string;
  /** After a call: `ok`, or how it failed. */
  outcome?: string;
  callId?: string;
}

export interface TraceMessage {
  role: "system" | "user" | "assistant" | "tool";
  content: string;
  reasoning?: string;
  /** The types of the pictures in it. */
  images?: string[];
  toolCalls?: { callId: string; name: string; arguments: string }[];
  callId?: string;
  /** Of a tool's result. */
  outcome?: string;
  /** The `runtimeContext` that rides with a person's message. */
  context?: Record<string, unknown>;
}

export interface CheckpointDetail extends Checkpoint {
  /** What the model would be given at this point. Empty when the text is not stored. */
  messages: TraceMessage[];
  runtimeContext: Record<string, unknown> | null;
  settings: { provider: string; model: string; maxTokens: number | null; temperature: number | null; tools: string[] };
  /** The HTTP body, byte for byte but for masked secrets. */
  request?: string;
  response?: string;
  /** No provider was sent this `request`: it was put together from the record. */
  reconstructed?: boolean;
  error?: string;
  arguments?: string;
  result?: string;
}

export interface TraceAttempt {
  step: number;
  provider: string;
  model: string;
  credential: string | null;
  startedAt: number;
  durationMs: number | null;
  /** `ok`, the kind of failure, or `open` if no end is on record. */
  outcome: string;
  finish?: string;
  /** What the model wrote, apart from its calls. */
  text?: string;
  reasoning?: string;
  httpStatus?: number;
  error?: string;
  inputTokens: number | null;
  cachedInputTokens: number | null;
  outputTokens: number | null;
  costUsd: number | null;
  replayed: boolean;
  /** Those that open its raw request and response. */
  requestCheckpointId?: string;
  responseCheckpointId?: string;
  requestBytes: number | null;
}

export interface TraceCall {
  callId: string;
  step: number;
  name: string;
  startedAt: number | null;
  durationMs: number | null;
  /** `ok`, how it failed, or `open`. */
  outcome: string;
  arguments: string | null;
  argumentsBytes: number | null;
  result: string | null;
  resultBytes: number | null;
  /** It returned nothing, or a search's word that it found nothing. */
  empty?: boolean;
  /** Of a model that the tool asked, if its price is known. */
  costUsd?: number;
  replayed: boolean;
  approval?: { because?: string; requestedAt: number; waitedMs: number | null; verdict?: string; by?: string };
}

export interface TraceChild {
  /** The call that started it. */
  callId: string;
  background: boolean;
  /** Its `answer` is what it handed back. */
  run: DebugRun;
  children: TraceChild[];
}

export interface TraceDelivery {
  kind: "answer" | "message" | "reply" | "prompt" | "verdict";
  channel: string;
  chat: string;
  status: "pending" | "sent" | "failed";
  queuedAt: number;
  settledAt: number | null;
  partsSent: number;
  error: string | null;
}

export interface Trace {
  run: DebugRun;
  /** How long the message waited before the run began. */
  queuedMs: number;
  routing: {
    rule: string | null;
    /** By their configured names. */
    model: string;
    fallbacks: string[];
    complexity?: { score: number; threshold: number; light: boolean };
  };
  prompt: { name: string; source: string; version: string | null; bytes: number; text: string | null }[];
  runtimeContext: Record<string, unknown> | null;
  history: { turns: number; bytes: number } | null;
  tools: { offered: string[]; hidden: string[]; withheld: { name: string; reason: string }[] };
  attempts: TraceAttempt[];
  calls: TraceCall[];
  /** All else that happened: waits, restarts, stops, files, further messages, a context that was cut. */
  notes: { at: number; type: string; message: string }[];
  children: TraceChild[];
  forkRunIds: string[];
  delivery: TraceDelivery[];
  /** Why nothing was to be sent, if it has ended and `delivery` has no answer. */
  silence: string | null;
}

export interface Change<Value> {
  changed: boolean;
  a: Value;
  b: Value;
}

export interface ToolCallDiff {
  /** The call's place in its run, from 0. */
  index: number;
  name: string;
  reason: "only in a" | "only in b" | "tool differs" | "arguments differ" | "result differs";
  a: TraceCall | null;
  b: TraceCall | null;
}

export interface RunDiff {
  runA: string;
  runB: string;
  status: Change<RunStatus>;
  model: Change<string>;
  checkpointCount: Change<number>;
  toolCallCount: Change<number>;
  toolCallDiffs: ToolCallDiff[];
  /** The system prompt. `parts` names those that differ. */
  prompt: Change<string | null> & { parts: string[] };
  runtimeContext: Change<Record<string, unknown> | null>;
  answer: Change<string | null>;
  inputTokens: Change<number>;
  outputTokens: Change<number>;
  costUsd: Change<number | null>;
  latencyMs: Change<number | null>;
  /** The kinds of difference. Time is never among them, as it always differs. */
  differences: string[];
  firstDivergence: { step: number; reason: string } | null;
}

export type ToolPolicy = "reuse_result" | "re_execute" | "mock_result" | "forbid_replay";

export interface ForkRequest {
  sourceRunId: string;
  /** An id, or a type, which stands for the first checkpoint of that type. */
  sourceCheckpointId: string;
  /** `captured`: the recorded replies. Otherwise `model`, and without one the source's. */
  modelOverride?: { mode?: "captured" | "live"; model?: string; provider?: string };
  promptVersion?: string;
  /** Text in place of the agent's instructions. Not with `promptVersion`. */
  instructions?: string;
  /** A JSON merge patch. */
  runtimeContextPatch?: Record<string, unknown>;
  /** By tool name, with `*` for the others. */
  toolPolicyMap?: Record<string, ToolPolicy>;
  /** By tool name. A tool that has one and no policy of its own gets `mock_result`. */
  mockResults?: Record<string, string>;
  /** The fork stops once it has been charged this much. */
  maxCostUsd?: number;
}

export interface RunRequest {
  message: string;
  agentId?: string;
  model?: string;
  /** `chat` offers no tools. */
  playground?: "chat" | "agent";
}

export interface RunSelection {
  status?: RunStatus;
  mode?: DebugRun["mode"];
  trigger?: DebugRun["trigger"];
  agentId?: string;
  /** `<provider>/<model>`. */
  model?: string;
  channel?: string;
  chat?: string;
  /** Of `startedAt`. `until` is left out. */
  since?: number;
  until?: number;
  /** Words and "quoted phrases", all of which must occur. */
  search?: string;
}

export type RunSort = "time" | "latency" | "cost" | "inputTokens" | "outputTokens";

export interface RunFilter extends RunSelection {
  /** With this, a page may be short or empty and still have a `nextCursor`. */
  finding?: FindingCode | "any";
  /** Without it, the last stored come first. */
  sort?: RunSort;
  order?: "asc" | "desc";
  /** The `nextCursor` of the page before. */
  cursor?: string;
}

export interface RunPage {
  runs: DebugRun[];
  nextCursor: string | null;
}

/** Each is within 5% of the exact figure. */
export interface Spread {
  median: number;
  p95: number;
}

interface RunTotals {
  runs: number;
  failed: number;
  /** Of the ended runs whose cost is known. */
  costUsd: number | null;
  latencyMs: Spread | null;
}

export interface RunStats extends RunTotals {
  /** How many have a known cost. */
  priced: number;
  costPerRunUsd: Spread | null;
  bucketMs: number;
  buckets: (RunTotals & { at: number })[];
}

/** The values that stored runs have. */
export interface RunFacets {
  agents: string[];
  models: string[];
  channels: string[];
}

/** What a caller can choose from. */
export interface GatewayInfo {
  version: string;
  /** The caller's. */
  scope: "read" | "run" | "admin";
  keepsBodies: boolean;
  /** The default one first. `prompts` are the versions in its `prompts` folder. */
  agents: { id: string; model: string; prompts: string[] }[];
  models: string[];
  maxTokens: number;
  temperature: number | null;
}

export type LabCase = "tool_failed" | "empty_result" | "output_truncated" | "tool_loop" | "context_bloat";

export interface ImportResult {
  /** How many entries of the file went into new runs. */
  imported: number;
  /** Every run of the file, new or not. */
  runIds: string[];
  /** The lines that could not be read, from 1. */
  damaged: { line: number; reason: string }[];
}

/** An event of the live stream. It carries no text: the run's routes have that. */
export interface LiveEvent {
  runId: string;
  position: number;
  type: string;
  at: number;
  status: RunStatus;
  tool?: string;
  outcome?: string;
}
