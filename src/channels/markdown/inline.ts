import { decodeHTMLStrict } from "entities/decode";
import type { MarkedToken, Token } from "marked";
import type { Span, Style } from "../../text/rich.ts";

/** Other schemes can mention a person or open an app, so they are shown and not linked. */
const LINKABLE = /^(https?:\/\/|mailto:)\S{1,1000}$/i;

function link(label: Span[], href: string, style: Style): Span[] {
  const shown = label.some(({ text }) => text.trim()) ? label : [{ ...style, text: href }];
  if (LINKABLE.test(href)) return shown.map((span) => ({ ...span, href }));
  return shown === label && href ? [...label, { ...style, text: ` (${href})` }] : shown;
}

function spansOfToken(token: MarkedToken, style: Style): Span[] {
  switch (token.type) {
    case "strong":
      return spansOf(token.tokens, { ...style, bold: true });
    case "em":
      return spansOf(token.tokens, { ...style, italic: true });
    case "del":
      return spansOf(token.tokens, { ...style, strike: true });
    case "codespan":
      return [{ ...style, code: true, text: token.text }];
    case "link":
    case "image":
      return link(spansOf(token.tokens, style), token.href, style);
    case "br":
      return [{ text: "\n" }];
    case "checkbox":
      return [];
    case "escape":
      return [{ ...style, text: token.text }];
    case "text":
      return token.tokens ? spansOf(token.tokens, style) : [{ ...style, text: decodeHTMLStrict(token.raw) }];
    default:
      // What looks like HTML in an answer is nearly always meant as text, as in List<string>.
      return [{ ...style, text: /^<br ?\/?>$/i.test(token.raw) ? "\n" : token.raw }];
  }
}

/** The spans may hold line breaks. */
export function spansOf(tokens: readonly Token[], style: Style = {}): Span[] {
  return tokens.flatMap((token) => spansOfToken(token as MarkedToken, style));
}

export function linesOfSpans(spans: readonly Span[]): { spans: Span[] }[] {
  let line: Span[] = [];
  const lines = [{ spans: line }];
  for (const span of spans) {
    for (const [index, text] of span.text.split("\n").entries()) {
      if (index > 0) {
        line = [];
        lines.push({ spans: line });
      }
      if (text) line.push({ ...span, text });
    }
  }
  return lines;
}
