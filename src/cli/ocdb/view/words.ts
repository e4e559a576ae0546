import type { Change, DebugRun } from "../../../client/index.ts";
import { formatSize, formatUsd } from "../../../text/amounts.ts";
import { clip } from "../../../text/clip.ts";
import { formatDuration } from "../../../text/duration.ts";
import { dim, type Style, styled, type Text } from "./page.ts";

const CALM: Readonly<Record<string, Style>> = {
  ...{ completed: "green", ok: "green", sent: "green", approved: "green" },
  ...{ running: "cyan", waiting: "cyan", open: "cyan", pending: "cyan" },
  ...{ cancelled: "yellow", skipped: "yellow" },
};

/** A status or an outcome. The kinds of failure are many, so they are what is left. */
export const state = (word: string): Text => styled((Object.hasOwn(CALM, word) && CALM[word]) || "red", word);

export const cost = (usd: number | null): Text => (usd === null ? dim("unknown") : formatUsd(usd));
export const duration = (ms: number | null): string => (ms === null ? "-" : formatDuration(ms));
export const size = (bytes: number | null): string => (bytes === null ? "" : formatSize(bytes));
export const number = (count: number): string => count.toLocaleString("en");

export function both<Value>({ a, b }: Change<Value>, show: (value: Value) => Text): Text {
  return a === b ? show(a) : [show(a), " → ", show(b)];
}

export function tokens(input: number, cached: number | null, output: number): Text {
  if (input + output === 0) return dim("not reported");
  return `${number(input)} in${cached ? ` (${number(cached)} cached)` : ""}, ${number(output)} out`;
}

/** Local time. Swedish writes it as ISO 8601 does. */
export const moment = (at: number): string => new Date(at).toLocaleString("sv");

/** The time for today, and else the date. */
export function lately(at: number): string {
  const [date = "", time = ""] = moment(at).split(" ");
  return moment(Date.now()).startsWith(date) ? time : date;
}

export const excerpt = (text: string, length = 60): string => clip(text.trim().replace(/\s+/g, " "), length);

/** What a run was about, for a table. */
export function topic({ question, trigger }: DebugRun): Text {
  return [
    trigger === "message" ? "" : dim(`${trigger}: `),
    question === null ? dim("(not stored)") : excerpt(question),
  ];
}

export const NO_BODIES =
  "The text of this run is not stored: it ran with PERSIST_PROMPT_BODIES=false. Only its skeleton is left, and it cannot be replayed.";
