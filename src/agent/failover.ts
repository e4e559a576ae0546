import { type FailureKind, faultsRequest, type ModelRef, sameRoute } from "../run/model.ts";
import type { RunState, Setback } from "../run/state.ts";

/** Beyond this, telling the person beats holding their conversation in silence. */
const MAX_RETRY_AFTER_MS = 5 * 60_000;

const PASSING: ReadonlySet<FailureKind> = new Set(["rate_limit", "timeout", "network", "server", "empty"]);
const LASTING: ReadonlySet<FailureKind> = new Set(["auth", "billing", "not_found"]);

type Fault = Pick<Setback, "model" | "failure">;

export const askedIn = ({ start }: RunState, { model }: Fault): ModelRef => model ?? start.model;

/** A fallback may refuse what the run's own model would take, so only the latter's refusal condemns the request. */
function lasts(state: RunState, fault: Fault): boolean {
  const { kind } = fault.failure;
  return LASTING.has(kind) || (faultsRequest(kind) && askedIn(state, fault).name !== state.start.model.name);
}

/** Whether the fault lies with the one who was asked. A fault in the request would follow it to the next. */
export const failsOver = (state: RunState, fault: Fault): boolean =>
  PASSING.has(fault.failure.kind) || lasts(state, fault);

/** The last word of each entry and key that has failed this round. */
export function standing(state: RunState): Setback[] {
  const { setbacks } = state;
  return setbacks.filter(
    (setback) => setback === setbacks.findLast((other) => sameRoute(askedIn(state, other), askedIn(state, setback))),
  );
}

const readyAt = ({ at, failure }: Setback): number => at + (failure.retryAfterMs ?? 0);

/** Those not to ask now: asked since the last wait, failed for good, or still within their `Retry-After`. */
export function spent(state: RunState, now: number): ModelRef[] {
  return standing(state)
    .filter((setback) => failsOver(state, setback))
    .filter((setback) => setback.pass === state.retries || lasts(state, setback) || readyAt(setback) > now)
    .map((setback) => askedIn(state, setback));
}

/** When to go through them again, once none is left. Undefined if waiting would not help, or has been tried enough. */
export function retryAt(state: RunState, failedAt: number): number | undefined {
  const { maxRetries, retryBackoffMs } = state.start.settings;
  const hopes = standing(state).filter(
    ({ failure: { kind, retryAfterMs = 0 } }) => PASSING.has(kind) && retryAfterMs <= MAX_RETRY_AFTER_MS,
  );
  if (hopes.length === 0 || state.retries >= maxRetries) return undefined;
  return Math.max(failedAt + retryBackoffMs * (state.retries + 1), Math.min(...hopes.map(readyAt)));
}
