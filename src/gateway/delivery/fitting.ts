import type { Channel, Content } from "../../channels/channel.ts";
import { parseMarkdown } from "../../channels/markdown/parse.ts";
import { sizeOf, split } from "../../channels/markdown/split.ts";
import type { RichText } from "../../text/rich.ts";

const REPEAT_MARK: RichText = [{ spans: [{ text: "↻ Possible repeat", italic: true }] }];

/** The least that `split` works with. */
const MIN_LIMIT = 32;

export function markedIf(possibleRepeat: boolean, text: RichText): RichText {
  return possibleRepeat ? [...REPEAT_MARK, ...text] : text;
}

/** Whether a message that was first tried at `since` could come to stand in the chat twice. */
export function mayRepeat({ dedupesForMs = 0 }: Channel, since: number): boolean {
  return Date.now() - since >= dedupesForMs;
}

export function measureOn(channel: Channel, text: RichText): number {
  return channel.measure?.(text) ?? sizeOf(text);
}

/** Any message may come to need the mark, so room for it is always kept. */
export function roomIn(channel: Channel): number {
  return channel.maxLength - measureOn(channel, REPEAT_MARK) - 1;
}

/** The messages that Markdown takes on a channel, each with `spare` left free. The same text always gives the same parts. */
export function partsOn(channel: Channel, markdown: string, spare = 0): RichText[] {
  const text = parseMarkdown(markdown);
  const room = roomIn(channel) - spare;
  // How much the platform's markup adds is known only once there are parts to measure.
  for (let limit = room; ; ) {
    const parts = split(text, limit);
    const largest = parts.reduce((most, part) => Math.max(most, measureOn(channel, part)), 0);
    if (largest <= room || limit === MIN_LIMIT) return parts;
    limit = Math.max(MIN_LIMIT, Math.floor(limit * Math.min(0.95, room / largest)));
  }
}

export function contentOn(channel: Channel, text: RichText, markdown: string): Content {
  return { text, source: channel.structured && { markdown } };
}
