import { listAt, textAt } from "../../../workspace/picoclaw/messages.ts";
import { timeOf } from "../source.ts";
import type { Item } from "../turns.ts";
import { isLost } from "./loss.ts";
import { itemOf, Message, spendingIn } from "./messages.ts";
import { attemptsIn, modelIn, placeOf, resultIn, type TraceEvent } from "./runtime.ts";

/* A turn's messages where a trajectory has no transcript. */

/** Undefined unless the snapshot holds this turn whole: a long session's is cut before it gets there. */
function fromSnapshot(events: readonly TraceEvent[], end: TraceEvent): Item[] | undefined {
  const snapshot = listAt(end.data, "messagesSnapshot");
  const start = snapshot.findLastIndex((message) => textAt(message, "role") === "user");
  const messages = snapshot.slice(start + 1).map((message) => Message.safeParse(message).data);
  if (start < 0 || messages.length === 0) return undefined;
  const items: Item[] = [];
  for (const [index, message] of messages.entries()) {
    if (!message) return undefined;
    // A reply's own time is its start. It had ended by the time of whatever came next.
    const from = timeOf(message.timestamp) ?? end.at;
    const called = events.find(({ type, at }) => type === "tool.call" && at >= from)?.at;
    const next = Math.min(called ?? end.at, timeOf(messages[index + 1]?.timestamp) ?? end.at);
    items.push({ ...itemOf(message), ...placeOf(end), at: message.role === "assistant" ? next : from });
  }
  return items;
}

/** Calls with no result between them are taken for one reply's. */
function fromEvents(events: readonly TraceEvent[], end: TraceEvent | undefined): Item[] {
  const { usage, costUsd } = spendingIn(end?.data.usage);
  const items: Item[] = [];
  const reply = (event: TraceEvent, content: unknown[]): Item => {
    const { provider, id } = modelIn(event);
    const item = itemOf({ role: "assistant", content, provider, model: id, stopReason: event.data.stopReason });
    const free = usage && { usage: { inputTokens: 0, cachedInputTokens: 0, outputTokens: 0 }, costUsd: 0 };
    return { ...item, ...placeOf(event), ...free, gaps: ["summedUsage", ...(item.gaps ?? [])] };
  };
  const tools = events.filter(({ type }) => type === "tool.call" || type === "tool.result");
  let blocks: unknown[] = [];
  for (const [index, event] of tools.entries()) {
    const { toolCallId: id, name, args } = event.data;
    if (event.type === "tool.result") items.push(resultIn(event));
    else blocks.push({ type: "toolCall", id, name, arguments: args });
    if (blocks.length === 0 || tools[index + 1]?.type === "tool.call") continue;
    items.push(reply(event, blocks));
    blocks = [];
  }
  const text = listAt(end?.data, "assistantTexts").at(-1);
  if (end && text && end.data.stopReason !== "error") items.push(reply(end, [{ type: "text", text }]));
  const last = items.findLast(({ kind }) => kind === "reply" || kind === "failure");
  if (last) Object.assign(last, { usage, costUsd });
  return items;
}

/** Those of the last attempt. Earlier ones failed, and are added as such. */
export function messagesIn(events: readonly TraceEvent[]): Item[] {
  const attempt = attemptsIn(events).at(-1) ?? [];
  const end = attempt.findLast(({ type }) => type === "model.completed");
  const asked = events.find(({ data }) => typeof data.prompt === "string" || isLost(data.prompt));
  const input = asked ? [{ ...itemOf({ role: "user", content: asked.data.prompt }), ...placeOf(asked) }] : [];
  return [...input, ...((end && fromSnapshot(attempt, end)) ?? fromEvents(attempt, end))];
}
