import type { EventOf, NewEvent } from "../run/events.ts";
import type { Task } from "../run/tasks.ts";
import { record, type Step } from "./steps.ts";

type Started = EventOf<"task.started">;

export function spawned({ callId, tool }: Started): Step {
  const text = `Spawned subagent ${callId}. Its result will come to this conversation as a message, so do not wait for it.`;
  return record({ type: "tool.finished", callId, tool, outcome: "ok", durationMs: 0, body: { text } });
}

/** The result of a call that has waited for its task. */
export function taskEnded({ callId, tool, at }: Started, { status, endedAt = at, result }: Task): NewEvent {
  const ended = { type: "tool.finished", callId, tool, durationMs: endedAt - at, taints: result?.taints } as const;
  if (status === "cancelled") {
    const text = "The person stopped this task, which may have partly taken effect. Do not start it again.";
    return { ...ended, outcome: "cancelled", body: { text, reason: "stopped" } };
  }
  const text = result?.text ?? "The task has ended, and its result is no longer stored.";
  // A task that broke off may have done things, so it must not be pruned from history like a call that merely failed.
  return { ...ended, outcome: status === "completed" ? "ok" : "interrupted", body: { text } };
}
