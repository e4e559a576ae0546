import * as z from "zod/mini";
import { textAt } from "../../../workspace/picoclaw/messages.ts";
import { type Line, type Source, timeOf } from "../source.ts";
import { type Content, type ForeignTurn, type Item, turnsOf } from "../turns.ts";
import { isLost } from "./loss.ts";
import { itemOf, Message } from "./messages.ts";

const Entry = z.object({ type: z.string() });
const WithMessage = z.object({ message: Message });

function contentOf(source: Source, line: Line, indexOf: ReadonlyMap<unknown, number>): Content {
  const { value, index } = line;
  const summary = textAt(value, "summary");
  // Version 1 has no ids, and counts its lines as we do.
  const first = typeof value.firstKeptEntryIndex === "number" ? value.firstKeptEntryIndex : undefined;
  const keepFrom = indexOf.get(value.firstKeptEntryId) ?? first ?? index;
  switch (source.parse(line, Entry)?.type) {
    case "message": {
      const entry = isLost(value.message) ? source.report(line.number, "message was dropped by OpenClaw") : line;
      const message = entry && source.parse(entry, WithMessage)?.message;
      return message ? itemOf(message) : { kind: "other" };
    }
    case "custom_message":
      return itemOf({ role: "custom", content: value.content });
    case "branch_summary":
      return itemOf({ role: "custom", content: summary && `A summary of a branch that was left:\n\n${summary}` });
    case "compaction":
      return { kind: "cut", keepFrom, summary };
    case "reset":
      return { kind: "cut", keepFrom };
    default:
      return { kind: "other" };
  }
}

/** One item for each entry of a transcript. */
export function itemsOf(source: Source, entries: readonly Line[]): Item[] {
  const indexOf = new Map(entries.flatMap(({ value, index }) => (value.id ? [[value.id, index]] : [])));
  return entries.map((line) => ({
    ...contentOf(source, line, indexOf),
    line: line.number,
    index: line.index,
    at: timeOf(line.value.timestamp),
  }));
}

/** A message that joins a running turn has a key of its own, so it is known by the run of the reply after it. */
export function turnsIn(source: Source, items: readonly Item[]): ForeignTurn[] {
  let replying: string | undefined;
  const marked = items.toReversed().map((item) => {
    if (item.kind === "reply" || item.kind === "failure") replying = item.run;
    if (item.kind !== "user") return item;
    const run = replying ?? item.run;
    replying = undefined;
    return { ...item, run };
  });
  return turnsOf(source, marked.reverse());
}
