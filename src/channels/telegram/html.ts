import type { MessageEntity } from "grammy/types";
import { type Line, type RichText, runsOf, type Span } from "../../text/rich.ts";
import { mentionsAsCode, mentionsIn } from "./mentions.ts";

const ENTITIES: Readonly<Record<string, string>> = { "<": "&lt;", ">": "&gt;", "&": "&amp;", '"': "&quot;" };

const escaped = (text: string, special = /[<>&]/g): string => text.replace(special, (char) => ENTITIES[char] ?? char);

function spanHtml({ text, bold, italic, strike, code, href }: Span): string {
  // Telegram drops a link that holds code, and the link matters more.
  const tags = [code && !href && "code", strike && "s", italic && "i", bold && "b"].filter(Boolean);
  const html = tags.reduce<string>((inner, tag) => `<${tag}>${inner}</${tag}>`, escaped(text));
  return href ? `<a href="${escaped(href, /[<>&"]/g)}">${html}</a>` : html;
}

function blocksHtml(lines: readonly Line[]): string {
  const blocks = runsOf(lines, "codeBlock").map(([language, run]) => {
    const html = run.map(({ spans }) => spans.map(spanHtml).join("")).join("\n");
    if (language === undefined) return html;
    return language ? `<pre><code class="language-${language}">${html}</code></pre>` : `<pre>${html}</pre>`;
  });
  return blocks.join("\n");
}

function htmlOf(text: RichText): string {
  return runsOf(text, "quoted")
    .map(([quoted, lines]) => (quoted ? `<blockquote>${blocksHtml(lines)}</blockquote>` : blocksHtml(lines)))
    .join("\n");
}

function isStyled({ spans, quoted, codeBlock }: Line): boolean {
  const marked = spans.some(({ bold, italic, strike, code, href }) => bold || italic || strike || code || href);
  return quoted || codeBlock !== undefined || marked;
}

/** Text with no styling goes without a parse mode, which leaves Telegram no markup to refuse. */
export function telegramText(text: RichText): { text: string; parse_mode?: "HTML"; entities?: MessageEntity[] } {
  if (text.some(isStyled)) return { text: htmlOf(text.map(mentionsAsCode)).toWellFormed(), parse_mode: "HTML" };
  const plain = text.map(({ spans }) => spans.map((span) => span.text).join("")).join("\n");
  const entities = mentionsIn(plain).map((mention): MessageEntity => ({ type: "code", ...mention }));
  return { text: plain.toWellFormed(), ...(entities.length > 0 && { entities }) };
}
