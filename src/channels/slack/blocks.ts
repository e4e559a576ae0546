import type { types } from "@slack/bolt";
import { clip } from "../../text/clip.ts";
import { type Line, plainSpans, type RichText, runsOf, type Span } from "../../text/rich.ts";
import type { Button, Content } from "../channel.ts";
import { escaped } from "./mrkdwn.ts";

/** The most `text` that chat.update takes. */
export const MAX_TEXT = 4000;
/** Blocks are refused from about 13,000 in all. The rest is room for buttons. */
const MAX_BLOCKS = 12_000;
const MAX_LABEL = 75;

type Inline = types.RichTextText | types.RichTextLink;

function inline({ text, bold, italic, strike, code, href }: Span): Inline {
  const shown = {
    text: text.toWellFormed(),
    ...((bold || italic || strike || code) && { style: { bold, italic, strike, code } }),
  };
  return href ? { type: "link", url: href.toWellFormed(), ...shown } : { type: "text", ...shown };
}

/** Slack refuses an empty text, and an empty list of them. */
function inlines(lines: readonly Line[]): Inline[] {
  const spans = lines.flatMap(({ spans }, index) => (index > 0 ? [{ text: "\n" }, ...spans] : spans));
  const isBare = (element: Inline | undefined): element is types.RichTextText =>
    element?.type === "text" && !element.style;
  const elements: Inline[] = [];
  for (const element of spans.filter(({ text }) => text).map(inline)) {
    const last = elements.at(-1);
    if (isBare(last) && isBare(element)) last.text += element.text;
    else elements.push(element);
  }
  return elements.length > 0 ? elements : [{ type: "text", text: " " }];
}

/** Blocks, because mrkdwn has no way to escape `*`, `_` or a backtick. */
function richText(text: RichText): types.RichTextBlock {
  const runs = runsOf(text, "quoted").flatMap(([quoted, lines]) =>
    runsOf(lines, "codeBlock").map(([language, run]) => ({ quoted, code: language !== undefined, run })),
  );
  const elements = runs.map(({ quoted, code, run }, index): types.RichTextBlockElement => {
    if (code) return { type: "rich_text_preformatted", elements: inlines(run), ...(quoted && { border: 1 }) };
    if (quoted) return { type: "rich_text_quote", elements: inlines(run) };
    // Before a block, a section's last line break only ends its line.
    return { type: "rich_text_section", elements: inlines(index < runs.length - 1 ? [...run, { spans: [] }] : run) };
  });
  return { type: "rich_text", elements };
}

function actions(buttons: readonly Button[]): types.ActionsBlock {
  return {
    type: "actions",
    elements: buttons.map(({ label, data, style }, index) => ({
      type: "button",
      action_id: `button-${index}`,
      text: { type: "plain_text", text: clip(label, MAX_LABEL), emoji: false },
      value: data,
      style,
    })),
  };
}

/** What notifications and screen readers show. Slack looks for mentions in it too. */
function fallback(text: RichText): string {
  return escaped(text.map(({ spans }) => plainSpans(spans)).join("\n")).toWellFormed();
}

export function slackContent({ text, buttons = [] }: Content): {
  text: string;
  blocks: types.KnownBlock[];
  parse: "none";
} {
  const blocks = buttons.length > 0 ? [richText(text), actions(buttons)] : [richText(text)];
  // An edit's default for `parse` is not "none".
  return { text: fallback(text), blocks, parse: "none" };
}

/** In bytes, which is what chat.update counts. Many short spans fill the blocks before the text is full. */
export function measure(text: RichText): number {
  const blocks = Buffer.byteLength(JSON.stringify(richText(text)));
  return Math.max(Buffer.byteLength(fallback(text)), Math.ceil((blocks * MAX_TEXT) / MAX_BLOCKS));
}
