import { GrammyError } from "grammy";
import type { Message } from "grammy/types";
import type { Address } from "../../run/principal.ts";

/** The topic that every forum has. Its messages count as the group's own, with no thread. */
export const GENERAL_TOPIC = 1;

export function targetOf({ chat, thread }: Address): { chat_id: string; message_thread_id?: number } {
  return { chat_id: chat, message_thread_id: thread === undefined ? undefined : Number(thread) };
}

/** A group that becomes a supergroup gets a new id, and its messages new numbers: the old quote would be another's. */
export async function following<Result>(to: Address, call: (to: Address) => Promise<Result>): Promise<Result> {
  try {
    return await call(to);
  } catch (error) {
    const moved = error instanceof GrammyError && error.parameters.migrate_to_chat_id;
    if (!moved) throw error;
    return call({ channel: to.channel, chat: String(moved) });
  }
}

/** A message that went to another chat than the one asked for has that chat in its id, so that edits find it. */
export function postedId(to: Address, { chat, message_id }: Message): string {
  return String(chat.id) === to.chat ? String(message_id) : `${message_id}:${chat.id}`;
}

export function postedAt(to: Address, id: string): { chat_id: string; message_id: number } {
  const [message, chat = to.chat] = id.split(":");
  return { chat_id: chat, message_id: Number(message) };
}
