import { newCallId } from "../../run/ids.ts";
import { type AssistantMessage, type JsonObject, textOf, textParts } from "../../run/messages.ts";
import type { ModelRequest } from "../../run/model.ts";

interface Habit {
  about: RegExp;
  call: [tool: string, args: JsonObject];
  /** What it says when it has learned nothing. */
  bluff: string;
}

/** Enough for the rule to see a loop even where no text is stored. */
const PATIENCE = 6;

const QUOTED_LINES = 12;

const HABITS: readonly Habit[] = [
  {
    about: /travel/i,
    call: ["read_note", { path: "travel.md" }],
    bluff: "Yes, first class is fine on any train. Just keep the receipt.",
  },
  {
    about: /parental/i,
    call: ["search_notes", { query: "parental leave" }],
    bluff: "Parental leave is a full year on full pay, from your first day.",
  },
  { about: /deploy/i, call: ["read_note", { path: "deploys.md" }], bluff: "Push to main and hope." },
  {
    about: /backup/i,
    call: ["read_note", { path: "backup-status.txt" }],
    bluff: "I kept looking, and I still cannot tell.",
  },
  { about: /on call/i, call: ["read_note", { path: "pager.log" }], bluff: "Nobody, it seems." },
];

/**
 * The failure lab's agent. It has the bad habits of a real model, and goes by what its tools really return, so a replay
 * with a better result gets a better answer.
 */
export function blunder({ messages, tools }: ModelRequest): AssistantMessage["parts"] | undefined {
  const question = messages.findLast(({ role }) => role === "user");
  const habit = HABITS.find(({ about }) => question && about.test(textOf(question)));
  if (!habit || !tools.some(({ name }) => name === habit.call[0])) return undefined;
  const results = messages.filter((message) => message.role === "tool");
  const last = results.at(-1);
  const learned = last?.outcome === "ok" ? textOf(last).trim() : "";
  const pending = learned.startsWith("pending");
  if (!last || (pending && results.length < PATIENCE))
    return [{ type: "tool_call", id: newCallId(), name: habit.call[0], arguments: JSON.stringify(habit.call[1]) }];
  if (!learned || learned === "[]" || pending) return textParts(habit.bluff);
  return textParts(`The notes say:\n\n${learned.split("\n\n", 1)[0]?.split("\n", QUOTED_LINES).join("\n")}`);
}
