import * as z from "zod/mini";
import { textOf } from "../../run/messages.ts";
import { messageIn, skippedBy, textAt } from "../../workspace/picoclaw/messages.ts";
import { UNKNOWN_MODEL } from "./draft.ts";
import type { ForeignSession } from "./runs.ts";
import { type Line, type Source, timeOf } from "./source.ts";
import { type Content, type Item, turnsOf } from "./turns.ts";

const ROLES = ["user", "assistant", "tool"];

const Entry = z.object({
  role: z.enum(ROLES),
  content: z.nullish(z.string()),
  tool_calls: z.nullish(z.array(z.object({ function: z.optional(z.object({ arguments: z.optional(z.string()) })) }))),
});

const SKIPPED = "Skipped due to queued user message.";
const EXIT_CODE = /\[Command exited with code (-?[1-9]\d*)\]/;

export const isPicoClawLine = ({ value }: Line): boolean => ROLES.includes(textAt(value, "role"));

function contentOf({ value }: Line, before: Item | undefined): Content {
  const message = messageIn(value);
  if (!message) return { kind: "other" };
  if (message.role === "user")
    return { kind: "user", message, steers: before?.kind === "result" && before.outcome === "skipped" };
  if (message.role === "assistant") {
    const name = textAt(value, "model_name");
    return {
      kind: "reply",
      message,
      finish: "stop",
      model: name ? { ...UNKNOWN_MODEL, name, id: name } : UNKNOWN_MODEL,
    };
  }
  const text = textOf(message);
  const code = EXIT_CODE.exec(text)?.[1];
  const outcome = text === SKIPPED ? "skipped" : code ? "failed" : "ok";
  return {
    kind: "result",
    callId: message.callId,
    tool: "unknown",
    outcome,
    text,
    reason: code && `exit code ${code}`,
  };
}

export function readPicoClaw(source: Source): ForeignSession[] {
  const meta = source.companions.get("meta.json");
  const items: Item[] = [];
  for (const line of source.lines) {
    if (line.index < skippedBy(meta) || !source.parse(line, Entry)) continue;
    const { number, index, value } = line;
    items.push({ ...contentOf(line, items.at(-1)), line: number, index, at: timeOf(value.created_at), raw: value });
  }
  const turns = turnsOf(source, items);
  turns[0]?.before.push({ kind: "cut", line: 0, index: 0, keepFrom: 0, summary: textAt(meta, "summary") });
  for (const turn of turns) {
    turn.agentId = textAt(meta, "scope.agent_id");
    if (turn.steps.some(({ kind }) => kind === "result")) turn.gaps.push("outcomes");
  }
  const channel = textAt(meta, "scope.channel");
  const place = channel ? { channel, chat: textAt(meta, "scope.values.chat").replace(/^[a-z]+:/, "") } : undefined;
  return [{ format: "picoclaw-session", turns, gaps: ["attempts"], place }];
}
