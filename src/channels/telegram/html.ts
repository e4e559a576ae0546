import { type Line, type RichText, runsOf, type Span } from "../../text/rich.ts";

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

/** Text with no styling goes without a parse mode, which leaves Telegram no markup to refuse. */
export function telegramText(text: RichText): { text: string; parse_mode?: "HTML" } {
  const html = runsOf(text, "quoted")
    .map(([quoted, lines]) => (quoted ? `<blockquote>${blocksHtml(lines)}</blockquote>` : blocksHtml(lines)))
    .join("\n");
  if (html.includes("<")) return { text: html.toWellFormed(), parse_mode: "HTML" };
  return {
    text: text
      .map(({ spans }) => spans.map((span) => span.text).join(""))
      .join("\n")
      .toWellFormed(),
  };
}
