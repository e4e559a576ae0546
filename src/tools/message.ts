import * as z from "zod/mini";
import type { Tool } from "../run/tool.ts";
import { defineTool, Refusal, string } from "./define.ts";

/** Models write a numeric id as a number. */
const id = (description: string) => z.optional(z.pipe(z.transform(String), string(description)));

/** `channels` are those whose other chats it may reach. */
export function messageTool(channels: readonly string[]): Tool {
  const open = channels.length > 0;
  return defineTool({
    name: "message",
    description: `Send a message now, while you go on working. Your last reply is sent anyway, so do not use this for it. ${
      open ? "It goes to this chat unless you name another." : "It reaches only this chat."
    }`,
    reach: open ? "other_chats" : "own_chat",
    repeatable: true,
    parameters: {
      content: string("The text, in Markdown.").check(z.regex(/\S/)),
      channel: id("Leave it out for this channel."),
      chat_id: id("Leave it out for this chat."),
      reply_to_message_id: id("A message to quote."),
    },
    async run({ content, channel: named, chat_id, reply_to_message_id }, { replyTo }) {
      const [channel, chat] = [named || replyTo.channel, chat_id || replyTo.chat];
      const here = channel === replyTo.channel && chat === replyTo.chat;
      if (!here && !open)
        throw new Refusal(
          "Refused: message reaches only this chat.\nThe operator can let members reach others with tools.message.allow_other_chats.",
        );
      if (!here && !channels.includes(channel))
        throw new Refusal(`Refused: there is no channel ${channel}. The channels are ${channels.join(", ")}.`);
      if (!here && !chat_id) throw new Refusal("Refused: another channel needs a chat_id.");
      // These go into the platforms' URLs.
      if (!here && !/^[\w:.@-]{1,140}$/.test(chat)) throw new Refusal(`Refused: ${chat} is not a chat's id.`);
      const quote = /^\d{1,20}$/.test(reply_to_message_id ?? "") ? reply_to_message_id : undefined;
      const to = here ? { ...replyTo, quote } : { channel, chat, quote };
      const text = here
        ? "The message is on its way."
        : `The message is queued for ${channel} ${chat}. Whether that chat takes it is not known yet.`;
      return { outcome: "ok", text, forward: { to, text: content } };
    },
  });
}
