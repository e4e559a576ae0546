import type { EventOf, NewEvent, RunEnded, Wait } from "../run/events.ts";
import { callsOf, type ToolCall, type ToolOutcome } from "../run/messages.ts";
import type { FailureKind } from "../run/model.ts";
import type { RunState } from "../run/state.ts";
import { answered, crashedTooOften, modelFailed, outOfRounds, stopped } from "./endings.ts";

export type Step =
  | { kind: "ask-model" }
  | { kind: "use-tool"; call: ToolCall }
  /** A decision that needs no I/O. */
  | { kind: "record"; event: NewEvent }
  | ({ kind: "wait" } & Wait)
  | { kind: "done" };

/** One message that takes the process down must not do so for ever. */
export const MAX_RESUMES = 3;

/** Beyond this, telling the person beats holding their conversation in silence. */
const MAX_RETRY_AFTER_MS = 5 * 60_000;

const PASSING: ReadonlySet<FailureKind> = new Set(["rate_limit", "timeout", "network", "server", "empty"]);

const record = (event: NewEvent): Step => ({ kind: "record", event });

function settle(call: ToolCall, outcome: ToolOutcome, reason: string, text: string): Step {
  return record({ type: "tool.finished", callId: call.id, tool: call.name, outcome, body: { text, reason } });
}

function interrupted(call: ToolCall): Step {
  const text =
    "Interrupted, outcome unknown: the gateway stopped while this call was running, and did not run it again. " +
    "Check whether it took effect before you repeat it.";
  return settle(call, "interrupted", "interrupted, outcome unknown", text);
}

/** Every call gets a result before the run ends, or providers would refuse the history. */
function windDown({ openCalls: [call], startedCall }: RunState, end: RunEnded): Step {
  if (!call) return record(end);
  if (!startedCall) return settle(call, "cancelled", "not run", "Not run: the turn ended first.");
  if (end.reason !== "stopped") return interrupted(call);
  return settle(
    call,
    "cancelled",
    "stopped",
    "Stopped by the user while it was running. It may have partly taken effect.",
  );
}

function afterFailure(state: RunState, failed: EventOf<"model.failed">): Step {
  const { kind, retryAfterMs = 0, overMaxTokens } = failed.failure;
  const { maxRetries, retryBackoffMs } = state.start.settings;
  // Before any history is given up: with a small window, the default limit alone is enough to overflow it.
  if (overMaxTokens && state.maxTokens !== undefined) return record({ type: "max_tokens.dropped" });
  if (kind === "context_overflow" && state.history.length > 0) {
    return record({ type: "context.compacted", keptTurns: Math.floor(state.history.length / 2) });
  }
  if (!PASSING.has(kind) || state.retries >= maxRetries || retryAfterMs > MAX_RETRY_AFTER_MS) {
    return record(modelFailed(state, failed));
  }
  const delay = Math.max(retryAfterMs, retryBackoffMs * (state.retries + 1));
  return record({ type: "run.waiting", reason: "retry", until: failed.at + delay });
}

/** Depends only on the record, so a new run and a resumed one are the same case. */
export function nextStep(state: RunState, now: number): Step {
  const { lastReply, openCalls, startedCall, failure, waiting } = state;
  if (state.end) return { kind: "done" };
  if (lastReply && callsOf(lastReply.body.message).length === 0) return record(answered(lastReply));
  if (state.stopRequested) return windDown(state, stopped());
  if (state.resumes > MAX_RESUMES) return windDown(state, crashedTooOften(state.resumes));

  const [call] = openCalls;
  if (call) return startedCall && !startedCall.repeatable ? interrupted(call) : { kind: "use-tool", call };
  if (failure) return afterFailure(state, failure);
  if (waiting && now < waiting.until) return { kind: "wait", reason: waiting.reason, until: waiting.until };
  if (state.round >= state.start.settings.maxRounds) return record(outOfRounds(state.round));
  return { kind: "ask-model" };
}
