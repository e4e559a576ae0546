import type { Decision, Verdict } from "../run/events.ts";
import { argumentsOf, type ToolCall } from "../run/messages.ts";
import type { RunState } from "../run/state.ts";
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

/** What stands between a call and its start. Undefined once it may run. */
export function approvalStep({ start, approval, refusals }: RunState, call: ToolCall, now: number): Step | undefined {
  const settings = start.approval;
  // A call whose arguments do not parse will not run, so there is nothing to approve.
  if (!settings?.tools.includes(call.name) || !argumentsOf(call)) return undefined;
  if (!approval) {
    if (settings.ask.length === 0) return denial(call, DENIALS.unreachable);
    if (refusals >= MAX_REFUSALS) return denial(call, `${refusals} requests of this turn were not approved`);
    return record({ type: "approval.requested", callId: call.id, tool: call.name, until: now + settings.timeoutMs });
  }
  const { request, heard, verdict } = approval;
  if (verdict) return verdict === "approved" ? undefined : denial(call, DENIALS[verdict]);
  if (heard) return decided(call, heard);
  if (now >= request.until) return decided(call, { verdict: "timeout" });
  return { kind: "wait", reason: "approval", until: request.until };
}
