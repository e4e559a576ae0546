import type { ApprovalReason, Decision, Verdict } from "../run/events.ts";
import { argumentsOf, type Taint, type ToolCall } from "../run/messages.ts";
import { isOffered, type RunState, taintsIn } from "../run/state.ts";
import { record, type Step, settle } from "./steps.ts";

/** After this many, a run stops asking: a model that will not take no for an answer must not wear a member down. */
const MAX_REFUSALS = 3;

const DENIALS: Readonly<Record<Exclude<Verdict, "approved">, string>> = {
  denied: "a member denied it",
  timeout: "no member approved it in time",
  unreachable: "it needs approval, and no member could be asked",
  withdrawn: "the request for approval was withdrawn",
};

function denial(call: ToolCall, why: string): Step {
  return settle(call, "denied", why, `This call of ${call.name} was not run: ${why}. Tell the person; do not retry.`);
}

export function decided(call: ToolCall, { verdict, by }: Omit<Decision, "callId">): Step {
  return record({ type: "approval.decided", callId: call.id, tool: call.name, verdict, by });
}

export function whyGuarded(state: RunState, call: ToolCall): ApprovalReason | undefined {
  const { tools = [], because, after = {}, looks } = state.start.approval ?? {};
  const follows = (taint: Taint): boolean =>
    Boolean(after[taint]?.includes(call.name)) && taintsIn(state).includes(taint);
  const reason = follows("guest") ? "guest_in_history" : tools.includes(call.name) ? because : follows("web") && "web";
  const args = reason && argumentsOf(call);
  // A call that will not run leaves nothing to approve.
  if (!reason || !args || !isOffered(state, call.name)) return undefined;
  const onlyLooks = looks?.[call.name]?.some((action) => action === args.action);
  return onlyLooks && reason !== "guest_in_history" ? undefined : reason;
}

/** What stands between a call and its start. Undefined once it may run. */
export function approvalStep(state: RunState, call: ToolCall, now: number): Step | undefined {
  const { start, approval, refusals } = state;
  const settings = start.approval;
  const because = whyGuarded(state, call);
  if (!settings || !because) return undefined;
  if (!approval) {
    if (settings.ask.length === 0) return denial(call, DENIALS.unreachable);
    if (refusals >= MAX_REFUSALS) return denial(call, `${refusals} requests of this turn were not approved`);
    return record({
      type: "approval.requested",
      callId: call.id,
      tool: call.name,
      until: now + settings.timeoutMs,
      because,
    });
  }
  const { request, heard, verdict } = approval;
  if (verdict) return verdict === "approved" ? undefined : denial(call, DENIALS[verdict]);
  if (heard) return decided(call, heard);
  if (now >= request.until) return decided(call, { verdict: "timeout" });
  return { kind: "wait", reason: "approval", until: request.until };
}
