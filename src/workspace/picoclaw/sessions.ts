import { hash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { basename } from "node:path";
import { objectAt, readJson, valueAt } from "../../config/files.ts";
import { newCallId } from "../../run/ids.ts";
import {
  type AssistantMessage,
  callsOf,
  isObject,
  type Message,
  type Taint,
  type ToolCall,
  type Turn,
  textParts,
} from "../../run/messages.ts";
import { parsedJson } from "../../text/json.ts";

export interface Session {
  key: string;
  digest: string;
  summary: string;
  turns: Turn[];
  /** The channel, if more than one person could write in the conversation. */
  sharedOn?: string;
  /** Lines that are not a message. */
  corrupt: number;
}

type Redact = (text: string) => string;

const textAt = (value: unknown, path: string): string => {
  const found = valueAt(value, path);
  return typeof found === "string" ? found : "";
};

const listAt = (value: unknown, path: string): unknown[] => [valueAt(value, path) ?? []].flat();

/** Turns PicoClaw's messages into ours, one after another. */
class Converter {
  readonly turns: Turn[] = [];
  /** The calls of the last reply that have no result yet, by PicoClaw's id, which need not be unique. */
  #open: [theirs: string, call: ToolCall][] = [];

  constructor(private readonly redact: Redact) {}

  add(line: unknown): void {
    const role = textAt(line, "role");
    const parts = textParts(this.redact(textAt(line, "content")));
    if (role === "user") {
      const files = listAt(line, "media").length + listAt(line, "attachments").length;
      const note = textParts(files > 0 ? "\n[Files came with this message, and were not kept.]" : "");
      const time = textAt(line, "created_at");
      this.close();
      this.turns.push([{ role, parts: [...parts, ...note], context: time ? { time } : {} }]);
    } else if (role === "assistant") this.#reply(line, parts);
    else if (role === "tool") {
      const index = this.#open.findIndex(([theirs]) => theirs === textAt(line, "tool_call_id"));
      const [, call] = (index >= 0 && this.#open.splice(index, 1)[0]) || [];
      const taints: Taint[] | undefined = call?.name.startsWith("web_") ? ["web"] : undefined;
      this.#push({ role, callId: call?.id ?? newCallId(), outcome: "ok", parts, taints });
    }
  }

  /** Every turn ends in a reply, as those that ran here do. */
  close(): void {
    const last = this.turns.at(-1)?.at(-1);
    this.#open = [];
    if (last && (last.role !== "assistant" || callsOf(last).length > 0))
      this.#push({ role: "assistant", parts: textParts("(This turn ended without an answer.)") });
  }

  #reply(line: unknown, text: AssistantMessage["parts"]): void {
    this.#open = listAt(line, "tool_calls").map((call) => [textAt(call, "id"), this.#call(call)]);
    const reasoning = this.redact(textAt(line, "reasoning_content"));
    const parts = [...text, ...this.#open.map(([, call]) => call)];
    if (parts.length > 0)
      this.#push({ role: "assistant", parts: reasoning ? [{ type: "reasoning", text: reasoning }, ...parts] : parts });
  }

  #call(call: unknown): ToolCall {
    const thought_signature =
      textAt(call, "extra_content.google.thought_signature") || textAt(call, "function.thought_signature");
    return {
      type: "tool_call",
      id: newCallId(),
      name: textAt(call, "function.name") || textAt(call, "name") || "unknown",
      arguments: this.redact(textAt(call, "function.arguments")),
      ...(thought_signature && {
        provider: { "chat-completions": { extra_content: { google: { thought_signature } } } },
      }),
    };
  }

  #push(message: Message): void {
    // PicoClaw's summary can end in the middle of a turn.
    if (this.turns.length === 0)
      this.turns.push([{ role: "user", parts: textParts("(Earlier messages are left out.)"), context: {} }]);
    this.turns.at(-1)?.push(message);
  }
}

function sharedOn(key: string, meta: unknown): string | undefined {
  const { channel, values } = objectAt(meta, "scope");
  if (typeof channel !== "string") return /^agent:[^:]+:([^:]+):(group|channel):/.exec(key)?.[1];
  return textAt(values, "sender") || textAt(values, "chat").startsWith("direct:") ? undefined : channel;
}

function sessionOf(stem: string, meta: unknown, lines: readonly unknown[], redact: Redact): Session {
  const converter = new Converter(redact);
  for (const line of lines) converter.add(line);
  converter.close();
  const key = (textAt(meta, "key") || (stem.startsWith("sk_v1_") ? stem : stem.replaceAll("_", ":"))).toLowerCase();
  const corrupt = lines.filter((line) => !isObject(line)).length;
  const digest = hash("sha256", JSON.stringify([textAt(meta, "summary"), lines]));
  return {
    key,
    digest,
    summary: redact(textAt(meta, "summary")),
    turns: converter.turns,
    sharedOn: sharedOn(key, meta),
    corrupt,
  };
}

/** `<stem>.jsonl` with its `.meta.json`, or the older `<stem>.json`. */
export async function readSession(path: string, redact: Redact): Promise<Session> {
  const base = path.replace(/\.jsonl?$/, "");
  if (path.endsWith(".json")) {
    const { document } = await readJson(path);
    if (!Array.isArray(document?.messages ?? [])) throw new Error("Its messages are not a list.");
    return sessionOf(basename(base), document, listAt(document, "messages"), redact);
  }
  const { document: meta } = await readJson(`${base}.meta.json`);
  // Not strict: a crash can leave half a character on the last line, which must not cost all the lines before it.
  const lines = new TextDecoder()
    .decode(await readFile(path))
    .split(/[\r\n]+/)
    .filter((line) => line.trim());
  return sessionOf(basename(base), meta, lines.slice(Math.max(0, Number(meta?.skip) || 0)).map(parsedJson), redact);
}
