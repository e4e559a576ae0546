import { hash } from "node:crypto";
import { plainSpans } from "../../text/rich.ts";
import type { Content, Post, ShownCall } from "../channel.ts";

/** What the server says. The connection adds the session and the time. */
export interface Frame {
  type: string;
  id?: string | number;
  payload?: object;
}

/** Every try of a message gets the same id, by which a client knows a repeat. It is safe in a path, whatever the key. */
export function idOf(key: string): string {
  return hash("sha256", key).slice(0, 32);
}

function toolCall({ id, name, arguments: args, result }: ShownCall): object {
  return {
    id,
    type: "function",
    function: { name, arguments: args },
    result: result && { outcome: result.outcome, duration_ms: result.durationMs, reason: result.reason },
  };
}

function body({ text, source }: Content): object {
  if (!source) return { content: text.map(({ spans }) => plainSpans(spans)).join("\n") };
  if ("markdown" in source) return { content: source.markdown };
  return { content: "", kind: "tool_calls", tool_calls: source.calls.map(toolCall) };
}

export function created(id: string, post: Post): Frame {
  const placeholder = post.kind === "placeholder" || undefined;
  return { type: "message.create", payload: { message_id: id, ...body(post), placeholder } };
}

/** Calls have a frame of their own, which PicoClaw's clients pass over: they take a `message.update` for text. */
export function updated(id: string, content: Content): Frame {
  const type = content.source && "calls" in content.source ? "tool_calls.update" : "message.update";
  return { type, payload: { message_id: id, ...body(content) } };
}

export function attached(id: string, url: string, filename: string, mime: string): Frame {
  const [type = "file"] = /^(image|audio|video)/.exec(mime) ?? [];
  const attachments = [{ type, url, filename, content_type: mime }];
  return { type: "message.create", payload: { message_id: id, content: "", attachments } };
}
