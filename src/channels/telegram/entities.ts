import type { Message, MessageEntity, UserFromGetMe } from "grammy/types";

export type Bot = Pick<UserFromGetMe, "id" | "username">;

/** Replaces the text from `start` to `end`. */
interface Change {
  start: number;
  end: number;
  text: string;
}

const wordsOf = ({ text, caption, entities, caption_entities }: Message): [string, MessageEntity[]] => [
  text ?? caption ?? "",
  entities ?? caption_entities ?? [],
];

function changed(text: string, changes: readonly Change[]): string {
  let result = "";
  let at = 0;
  for (const change of changes.toSorted((a, b) => a.start - b.start || a.end - b.end)) {
    result += text.slice(at, change.start) + change.text;
    at = Math.max(at, change.end);
  }
  return result + text.slice(at);
}

function addresses(entities: readonly MessageEntity[]): Change[] {
  return entities.flatMap((entity) => {
    const end = entity.offset + entity.length;
    return entity.type === "text_link" ? { start: end, end, text: ` (${entity.url})` } : [];
  });
}

/** The text or the caption, with the address of each labelled link after its label. */
export function textOf(message: Message): string {
  const [text, entities] = wordsOf(message);
  return changed(text, addresses(entities));
}

const isName = (name: string, bot: Bot): boolean => name.toLowerCase() === `@${bot.username.toLowerCase()}`;

/** The `@name` of `/command@name`, or the empty string. */
function suffixOf(text: string, { type, offset, length }: MessageEntity): string {
  return (type === "bot_command" && /@\w+$/.exec(text.slice(offset, offset + length))?.[0]) || "";
}

export function commandsAnotherBot(message: Message, bot: Bot): boolean {
  const [text, entities] = wordsOf(message);
  return entities.some((entity) => {
    const suffix = entity.offset === 0 && suffixOf(text, entity);
    return suffix && !isName(suffix, bot);
  });
}

/** As `textOf`, with the bot's name taken out. Undefined if the message does not name the bot. */
export function textAddressedTo(message: Message, bot: Bot): string | undefined {
  const [text, entities] = wordsOf(message);
  const names = entities.flatMap((entity): Change | [] => {
    const { offset: start, length } = entity;
    const end = start + length;
    const suffix = suffixOf(text, entity);
    if (isName(suffix, bot)) return { start: end - suffix.length, end, text: "" };
    const ours =
      entity.type === "text_mention"
        ? entity.user.id === bot.id
        : entity.type === "mention" && isName(text.slice(start, end), bot);
    if (!ours) return [];
    // The comma of "@bot, hello" goes with the name, and so does one of two spaces around it.
    const [gap = ""] = (start === 0 ? /^[,:]/ : /^ /).exec(text.slice(end)) ?? [];
    return { start, end: end + gap.length, text: "" };
  });
  return names.length > 0 ? changed(text, [...names, ...addresses(entities)]).trim() : undefined;
}
