import { valueAt } from "../../config/files.ts";
import { type Message, type ToolCall, textParts } from "../../run/messages.ts";

export type Redact = (text: string) => string;

export const textAt = (value: unknown, path: string): string => {
  const found = valueAt(value, path);
  return typeof found === "string" ? found : "";
};

export const listAt = (value: unknown, path: string): unknown[] => [valueAt(value, path) ?? []].flat();

/** How many leading lines a session's summary stands for. */
export const skippedBy = (meta: unknown): number => Math.max(0, Number(valueAt(meta, "skip")) || 0);

function callIn(call: unknown, redact: Redact): ToolCall {
  const thought_signature =
    textAt(call, "extra_content.google.thought_signature") || textAt(call, "function.thought_signature");
  return {
    type: "tool_call",
    id: textAt(call, "id"),
    name: textAt(call, "function.name") || textAt(call, "name") || "unknown",
    arguments: redact(textAt(call, "function.arguments")),
    ...(thought_signature && {
      provider: { "chat-completions": { extra_content: { google: { thought_signature } } } },
    }),
  };
}

/** A line of a session as our message. Its call ids are still PicoClaw's, which need not be unique. */
export function messageIn(line: unknown, redact: Redact = (text) => text): Message | undefined {
  const role = textAt(line, "role");
  const text = textParts(redact(textAt(line, "content")));
  if (role === "tool") return { role, callId: textAt(line, "tool_call_id"), outcome: "ok", parts: text };
  if (role === "user") {
    const files = listAt(line, "media").length + listAt(line, "attachments").length;
    const note = textParts(files > 0 ? "\n[Files came with this message, and were not kept.]" : "");
    const time = textAt(line, "created_at");
    return { role, parts: [...text, ...note], context: time ? { time } : {} };
  }
  const parts = [...text, ...listAt(line, "tool_calls").map((call) => callIn(call, redact))];
  if (role !== "assistant" || parts.length === 0) return undefined;
  const reasoning = redact(textAt(line, "reasoning_content"));
  return { role, parts: reasoning ? [{ type: "reasoning", text: reasoning }, ...parts] : parts };
}
