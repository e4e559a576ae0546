import { eventsOf } from "../../run/record.ts";
import { counted } from "../../text/amounts.ts";
import { BYTES_PER_TOKEN, historyBytes } from "../agents/limits.ts";
import { type Command, reply, typed } from "./command.ts";

/** Its rules are loaded by the first person who asks. */
export const why: Command = async (invocation) => (await import("./why.ts")).why(invocation);

export const context: Command = async (invocation) => {
  const { store, arrival, roster, channel } = invocation;
  const room = historyBytes(roster.config);
  const { turns = [], summary } = (await store.conversations.history(arrival.conversationKey, room)) ?? {};
  if (turns.length === 0 && !summary) return reply(invocation, "This conversation is empty.");
  const run = await store.journal.latest(arrival.conversationKey);
  const tokens = (bytes: number): string => Math.round(bytes / BYTES_PER_TOKEN).toLocaleString("en");
  const bytes = turns.reduce((sum, turn) => sum + turn.bytes, Buffer.byteLength(summary?.text ?? ""));
  const usage = run && eventsOf(run, "model.replied").at(-1)?.usage;
  const lines = [
    `The model is given ${summary ? "a summary and " : ""}${counted(turns.length, "earlier turn")}: about ${tokens(bytes)} of the ${tokens(room)} tokens kept for history (${Math.round((100 * bytes) / room)}%).`,
    usage && `Its last request came to ${counted(usage.inputTokens, "token")}, with the prompt and the tools.`,
    `As it grows, the oldest turns are summarised. ${typed(channel, "clear")} starts afresh.`,
  ];
  return reply(invocation, lines.filter(Boolean).join("\n"));
};
