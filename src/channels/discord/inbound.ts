import { type APIAttachment, type APIMessage, type APIUser, MessageFlags, MessageType } from "discord.js";
import type { InboundFile } from "../../run/messages.ts";
import { asForwarded, type Inbound, type Sender } from "../link.ts";
import { isImage } from "../media.ts";
import type { Directory } from "./directory.ts";

/** A message, or the copy of one that a forward carries. */
type Said = Pick<APIMessage, "content" | "mentions" | "attachments" | "flags" | "sticker_items">;

/** History names no server, so the place is passed beside the message. */
export interface Place {
  chat: string;
  guild?: string;
}

/** Not by nickname, which history leaves out. */
export function senderOf({ id, username, global_name }: APIUser): Sender {
  return { id, username, name: global_name ?? username };
}

export const botOf = ({ id }: APIUser): string => `discord:${id}`;

export function originOf(
  { chat, guild }: Place,
  channel: string,
  directory: Directory,
  quote?: string,
): Pick<Inbound, "bot" | "from" | "chatKind" | "space" | "parentChat"> {
  const bot = botOf(directory.me);
  if (guild === undefined) return { bot, from: { channel, chat }, chatKind: "direct" };
  return {
    bot,
    from: { channel, chat, quote },
    chatKind: "channel",
    space: `guild:${guild}`,
    parentChat: directory.parentOf(chat),
  };
}

function readable({ content, mentions, sticker_items = [] }: Said, directory: Directory): string {
  const text = content
    .replace(/<@!?(\d+)>/g, (_, id: string) => {
      const user = mentions.find((each) => each.id === id);
      return `@${user ? senderOf(user).name : id}`;
    })
    .replace(/<@&(\d+)>/g, (_, id: string) => `@${directory.nameOf(id) ?? id}`)
    .replace(/<#(\d+)>/g, (_, id: string) => `#${directory.nameOf(id) ?? id}`)
    .replace(/<a?(:\w+:)\d+>/g, "$1")
    .replace(/<(\/[\w -]+):\d+>/g, "$1")
    .replace(/<t:(-?\d{1,12})(?::[a-z])?>/gi, (_, seconds: string) => new Date(Number(seconds) * 1000).toISOString());
  return [text, ...sticker_items.map(({ name }) => `[Sticker: ${name}]`)].join("\n").trim();
}

function filesOf({ attachments, flags = 0 as MessageFlags }: Said): InboundFile[] {
  return attachments.map(({ filename, content_type, size, url }: APIAttachment) => {
    const mime = content_type?.split(";")[0];
    const kind = flags & MessageFlags.IsVoiceMessage ? "voice" : isImage(mime) ? "image" : "file";
    return { kind, name: filename, mime, size, ref: url };
  });
}

/** Undefined for what no person said: bots, webhooks, joins, pins and the like. */
export function inboundOf(
  message: APIMessage,
  place: Place,
  channel: string,
  directory: Directory,
): Inbound | undefined {
  const { id, author, type, referenced_message: replied } = message;
  if (author.bot || author.system || message.webhook_id) return undefined;
  if (type !== MessageType.Default && type !== MessageType.Reply) return undefined;

  const forwarded = message.message_snapshots?.map((snapshot) => snapshot.message) ?? [];
  const files = [message, ...forwarded].flatMap(filesOf);
  const content = message.content.replace(/<@[!&]?(\d+)> ?/g, (mention, who: string) =>
    directory.isMe(who) ? "" : mention,
  );
  const stripped = [
    readable({ ...message, content }, directory),
    ...forwarded.map((said) => asForwarded(readable(said, directory))),
  ]
    .join("\n")
    .trim();
  const text = stripped || files.length > 0 ? stripped : readable(message, directory);
  if (!text && files.length === 0) return undefined;

  const addressed = [...message.mentions.map((user) => user.id), ...message.mention_roles, replied?.author.id ?? []];
  return {
    ...originOf(place, channel, directory, id),
    id,
    sender: senderOf(author),
    text,
    mentioned: addressed.flat().some((who) => directory.isMe(who)),
    ...(replied && { quoted: { sender: senderOf(replied.author).name, text: readable(replied, directory) } }),
    ...(files.length > 0 && { files }),
  };
}
