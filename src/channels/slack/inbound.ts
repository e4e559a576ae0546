import type { SlashCommand } from "@slack/bolt";
import type { InboundFile } from "../../run/messages.ts";
import { asForwarded, type Inbound } from "../link.ts";
import { isImage } from "../media.ts";
import { typed } from "./mrkdwn.ts";

export interface Bot {
  /** The name of its entry in `channel_list`. */
  channel: string;
  /** `slack:` and its user id. */
  id: string;
  user: string;
  name: string;
  team: string;
}

interface SlackFile {
  id?: string;
  name?: string | null;
  mimetype?: string;
  subtype?: string;
  size?: number;
  url_private?: string;
  url_private_download?: string;
}

/** What a `message` event, an `app_mention` event and an entry of a chat's history have in common. */
export interface SlackMessage {
  ts?: string;
  subtype?: string;
  user?: string;
  bot_id?: string;
  text?: string;
  thread_ts?: string;
  parent_user_id?: string;
  /** Stands in for `parent_user_id` in a reply that was also sent to the channel. */
  root?: { ts?: string; user?: string };
  files?: SlackFile[];
  /** Forwarded messages, among previews of links. */
  attachments?: { is_share?: boolean; text?: string; files?: SlackFile[] }[];
}

/** The other subtypes are what nobody said: edits, deletions, joins and the like. */
const SPOKEN = [undefined, "file_share", "thread_broadcast"];

/** By the id, because only a `message` event says what kind of chat it is from. */
export const isDirect = (chat: string): boolean => chat.startsWith("D");

function fileOf({ id = "", name, mimetype, subtype, size, url_private, url_private_download }: SlackFile): InboundFile {
  const kind = isImage(mimetype) ? "image" : "file";
  return {
    kind: subtype === "slack_audio" ? "voice" : kind,
    name: name || id,
    mime: mimetype,
    size,
    // A file from another organisation comes as an id alone.
    ref: url_private_download ?? url_private ?? id,
  };
}

/** The sender's name is their id until it has been looked up. */
function envelope(bot: Bot, chat: string, thread: string | undefined, user: string): Omit<Inbound, "id" | "text"> {
  return {
    bot: bot.id,
    from: { channel: bot.channel, chat, thread },
    chatKind: isDirect(chat) ? "direct" : "channel",
    account: bot.team,
    space: `workspace:${bot.team}`,
    replyThreads: true,
    sender: { id: user, name: user },
  };
}

/** Undefined for what no person said. */
export function inboundOf(message: SlackMessage, chat: string, bot: Bot): Inbound | undefined {
  const { ts, user, thread_ts, text: raw = "" } = message;
  if (!ts || !user || user === bot.user || user === "USLACKBOT") return undefined;
  if (message.bot_id || !SPOKEN.includes(message.subtype)) return undefined;

  const rest = raw.replace(new RegExp(`<@${bot.user}(\\|[^<>]*)?> ?`, "g"), "");
  const named = rest !== raw;
  const shared = message.attachments?.filter(({ is_share }) => is_share) ?? [];
  const said = [typed(rest).trim(), ...shared.map((share) => asForwarded(typed(share.text ?? "")))].join("\n").trim();
  const text = said || (named ? `@${bot.name}` : "");
  const files = [message, ...shared].flatMap((each) => each.files?.map(fileOf) ?? []);
  if (!text && files.length === 0) return undefined;

  // In a chat's history, a message that has since got replies names itself as its thread.
  const root = thread_ts === ts ? undefined : thread_ts;
  return {
    ...envelope(bot, chat, isDirect(chat) ? root : (root ?? ts), user),
    id: ts,
    text,
    mentioned: named || (message.parent_user_id ?? message.root?.user) === bot.user,
    ...(files.length > 0 && { files }),
  };
}

/** A slash command leaves no message to open a thread under, and Slack allows none inside a thread. */
export function commandOf({ channel_id, user_id, trigger_id, text }: SlashCommand, bot: Bot): Inbound {
  const command = typed(text).trim().replace(/^[/!]/, "") || "help";
  return { ...envelope(bot, channel_id, undefined, user_id), id: trigger_id, text: `/${command}`, mentioned: true };
}
