import { callsOf, type Message, type ToolMessage, type ToolOutcome, type Turn, textParts } from "../run/messages.ts";

/** A call that was cut off, stopped or timed out is not among these: left out, it might be made a second time. */
const LEFT_OUT: ReadonlySet<ToolOutcome> = new Set(["failed", "invalid", "unknown_tool", "denied", "skipped"]);

function missing(callId: string): ToolMessage {
  const text = "Interrupted, outcome unknown. Check whether it took effect before you repeat it.";
  return { role: "tool", callId, outcome: "interrupted", parts: textParts(text) };
}

/** An earlier turn as the model gets it: no failed calls, and each other call directly followed by its one result. */
export function pruned(turn: Turn): Turn {
  const results = new Map(turn.flatMap((message) => (message.role === "tool" ? [[message.callId, message]] : [])));
  return turn.flatMap((message): Message[] => {
    if (message.role === "tool") return [];
    const calls = message.role === "assistant" ? callsOf(message) : [];
    if (message.role === "user" || calls.length === 0) return [message];
    const kept = calls.map(({ id }) => results.get(id) ?? missing(id)).filter(({ outcome }) => !LEFT_OUT.has(outcome));
    // Its text only announced the calls, and two replies in a row break some chat templates.
    if (kept.length === 0) return [];
    const parts = message.parts.filter(
      (part) => part.type !== "tool_call" || kept.some(({ callId }) => callId === part.id),
    );
    return [{ ...message, parts }, ...kept];
  });
}

/** Pruning a round can leave two of a person's messages side by side, which some chat templates refuse. */
export function alternating(messages: readonly Message[]): Message[] {
  return messages.flatMap((message, index): Message[] =>
    message.role === "user" && messages[index - 1]?.role === "user"
      ? [{ role: "assistant", parts: textParts("(A new message came in.)") }, message]
      : [message],
  );
}
