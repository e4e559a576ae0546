import type { Message } from "grammy/types";
import type { Inbound } from "../link.ts";

const ATTACHMENTS = [
  "photo",
  "animation",
  "document",
  "voice",
  "audio",
  "video",
  "video_note",
  "sticker",
  "location",
  "contact",
  "poll",
] as const;

/** Undefined for what nobody said: joins, pins and the like. */
export function inboundOf(message: Message, channel: string, bot: string): Inbound | undefined {
  const { chat, from, sender_chat } = message;
  const attachment = ATTACHMENTS.find((kind) => message[kind]);
  const note = attachment && `[Attached: ${attachment}. This gateway reads only text, so it cannot be opened.]`;
  const text = [message.text ?? message.caption, note].filter(Boolean).join("\n\n");
  if (!text || !from) return undefined;

  const id = String(message.message_id);
  const direct = chat.type === "private";
  // Reply chains in ordinary groups carry a thread id too, which a send would be refused for.
  const thread = message.is_topic_message ? String(message.message_thread_id) : undefined;
  // Everyone who posts as a group or a channel shares one stand-in `from`, which must not pass for a person.
  const sender = sender_chat
    ? { id: String(sender_chat.id), name: sender_chat.title ?? "" }
    : {
        id: String(from.id),
        username: from.username,
        name: [from.first_name, from.last_name].filter(Boolean).join(" "),
      };
  return {
    bot,
    id,
    from: { channel, chat: String(chat.id), thread, quote: direct ? undefined : id },
    chatKind: direct ? "direct" : "group",
    sender,
    text,
  };
}
