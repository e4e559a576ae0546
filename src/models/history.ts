import { hash } from "node:crypto";
import {
  type AssistantMessage,
  callsOf,
  isObject,
  type Message,
  type ToolCall,
  type ToolMessage,
  textOf,
  type UserMessage,
} from "../run/messages.ts";

// What every protocol does to a history before it goes out.

export function userText(message: UserMessage): string {
  return `${textOf(message).toWellFormed()}\n\n<runtime_context>${JSON.stringify(message.context)}</runtime_context>`;
}

export function resultText(message: ToolMessage): string {
  const text = textOf(message).toWellFormed();
  if (message.outcome !== "ok") return `Error: ${text}`;
  return text.trim() ? text : "(empty)";
}

/** The form that all four protocols take. A name that one would not accept back would fail every later request. */
export function toolName(name: string): string {
  return (name.replace(/[^\w-]/g, "_").replace(/^(?=[\d-])/, "_") || "unnamed").slice(0, 64);
}

/** A call's own writer gets its id back, since signatures refer to it. Ours stands in elsewhere, and for a reused one. */
export function wireIds(
  messages: readonly Message[],
  protocol: string,
  isOwn: (message: AssistantMessage) => boolean,
): Map<string, string> {
  const ids = new Map<string, string>();
  const used = new Set<string>();
  for (const message of messages) {
    if (message.role !== "assistant") continue;
    for (const call of callsOf(message)) {
      const theirs = isOwn(message) ? call.provider?.[protocol]?.id : undefined;
      const ours = /^[a-z\d]{9}$/i.test(call.id) ? call.id : hash("sha256", call.id).slice(0, 9);
      const id = typeof theirs === "string" && theirs && !used.has(theirs) ? theirs : ours;
      used.add(id);
      ids.set(call.id, id);
    }
  }
  return ids;
}

/** Gemini's signature on a call that was taken over from PicoClaw, which does not record who wrote it. */
export function importedSignature(message: AssistantMessage, call: ToolCall): string | undefined {
  if (message.provider?.["chat-completions"]?.signer) return undefined;
  const extra = call.provider?.["chat-completions"]?.extra_content;
  const signature = isObject(extra) && isObject(extra.google) ? extra.google.thought_signature : undefined;
  return typeof signature === "string" ? signature : undefined;
}
