import { createHash } from "node:crypto";
import {
  type APIActionRowComponent,
  type APIButtonComponent,
  type APIMessage,
  ButtonStyle,
  RESTJSONErrorCodes as Code,
  ComponentType,
  MessageFlags,
  type RESTPostAPIChannelMessageJSONBody,
  Routes,
} from "discord.js";
import type { Address } from "../../run/principal.ts";
import { clip } from "../../text/clip.ts";
import type { Button, Content, Post, Upload } from "../channel.ts";
import type { Api } from "./api.ts";
import { Refusal } from "./failures.ts";
import { discordMarkup } from "./markup.ts";

type Body = RESTPostAPIChannelMessageJSONBody;

const BUTTONS_IN_ROW = 5;
const STYLES = { primary: ButtonStyle.Primary, danger: ButtonStyle.Danger, plain: ButtonStyle.Secondary } as const;

function rowsOf(buttons: readonly Button[]): APIActionRowComponent<APIButtonComponent>[] {
  return Array.from({ length: Math.ceil(buttons.length / BUTTONS_IN_ROW) }, (_, row) => ({
    type: ComponentType.ActionRow,
    components: buttons.slice(row * BUTTONS_IN_ROW, (row + 1) * BUTTONS_IN_ROW).map(({ label, data, style }) => ({
      type: ComponentType.Button,
      style: STYLES[style ?? "plain"],
      label: clip(label, 80),
      custom_id: data,
    })),
  }));
}

/** An edit inherits the message's flags but not its `allowed_mentions`. */
export function bodyOf({ text, buttons = [] }: Content): Pick<Body, "content" | "components" | "allowed_mentions"> {
  return { content: discordMarkup(text), components: rowsOf(buttons), allowed_mentions: { parse: [] } };
}

/** Discord answers a second message with the same nonce, of at most 25 characters, with the first. */
function once(key: string): Body {
  return { nonce: createHash("sha256").update(key).digest("base64url").slice(0, 25), enforce_nonce: true };
}

function refusesQuote(error: unknown): boolean {
  return (
    error instanceof Refusal &&
    (error.code === Code.CannotReplyWithoutPermissionToReadMessageHistory || error.fields.includes("message_reference"))
  );
}

export async function sendPost(api: Api, to: Address, post: Post, signal: AbortSignal): Promise<string> {
  const answer = post.kind === "answer";
  // An embed makes Discord fetch the link, which would let a planted URL carry data out with no click.
  const flags = MessageFlags.SuppressEmbeds | (answer ? 0 : MessageFlags.SuppressNotifications);
  const message: Body = { ...bodyOf(post), ...once(post.key), flags };
  const create = async (body: Body): Promise<string> =>
    (await api.json<APIMessage>("Post", Routes.channelMessages(to.chat), { body }, signal)).id;
  if (!answer || to.quote === undefined) return create(message);
  try {
    return await create({ ...message, message_reference: { message_id: to.quote, fail_if_not_exists: false } });
  } catch (error) {
    if (refusesQuote(error)) return create(message);
    throw error;
  }
}

export async function sendFile(api: Api, to: Address, file: Upload, signal: AbortSignal): Promise<string> {
  const body: Body = { ...once(file.key), allowed_mentions: { parse: [] }, flags: MessageFlags.SuppressEmbeds };
  const files = [{ name: file.name, data: file.bytes }];
  return (await api.json<APIMessage>("Post", Routes.channelMessages(to.chat), { body, files }, signal)).id;
}
