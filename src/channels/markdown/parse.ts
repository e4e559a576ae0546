import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { ChatTokenizer } from "../../text/chat-tokenizer.ts";
import { BLANK, isBlank, type Line, plainLines, type RichText } from "../../text/rich.ts";
import { linesOfSpans, spansOf } from "./inline.ts";
import { tableLines } from "./table.ts";

function listLines({ items, ordered }: Tokens.List): Line[] {
  // Numbers stay as written, since they may count down or be years. Only a list of all ones is counted for its author.
  const written = items.map(({ raw }) => /\d+/.exec(raw)?.[0]);
  const lazy = written.every((number) => number === "1");
  return items.flatMap((item, index) => {
    const number = ordered ? `${lazy ? index + 1 : written[index]}. ` : "";
    const marker = item.task ? `${number}${item.checked ? "☑" : "☐"} ` : number || "• ";
    const lines = blockLines(item.tokens, item.loose);
    // Code is neither marked nor indented, so that it can be copied as it is.
    const body = lines[0] && lines[0].codeBlock === undefined ? lines : [BLANK, ...lines];
    return body.map((line, row) => {
      if (line.codeBlock !== undefined || (row > 0 && isBlank(line))) return line;
      return { ...line, spans: [{ text: row === 0 ? marker : "   " }, ...line.spans] };
    });
  });
}

function linesOf(token: MarkedToken): Line[] {
  switch (token.type) {
    case "space":
    case "checkbox":
      return [];
    case "heading":
      return linesOfSpans(spansOf(token.tokens, { bold: true }));
    case "paragraph":
    case "text":
      return linesOfSpans(spansOf(token.tokens ?? [token]));
    case "code":
      return plainLines(token.text, { codeBlock: /^[\w#+.-]{1,32}/.exec(token.lang ?? "")?.[0] ?? "" });
    case "blockquote":
      return blockLines(token.tokens, true).map((line) => ({ ...line, quoted: true }));
    case "list":
      return listLines(token);
    case "table":
      return tableLines(token);
    case "hr":
      return plainLines("──────────");
    default:
      return plainLines(token.raw.trimEnd());
  }
}

function blockLines(tokens: readonly Token[], spaced: boolean): Line[] {
  const blocks = tokens.map((token) => linesOf(token as MarkedToken)).filter((lines) => lines.length > 0);
  // Two code blocks need a line between them, or they would be drawn as one.
  return blocks.flatMap((lines, index) =>
    index > 0 && (spaced || blocks[index - 1]?.at(-1)?.codeBlock !== undefined) ? [BLANK, ...lines] : lines,
  );
}

/** The one reading of Markdown that every platform's markup is made from. */
export function parseMarkdown(markdown: string): RichText {
  const source = markdown.toWellFormed();
  try {
    const lines = blockLines(new Lexer({ gfm: true, tokenizer: new ChatTokenizer() }).lex(source), true);
    if (!lines.every(isBlank)) return lines;
  } catch {
    // Nesting deep enough to overflow the stack. The answer is still owed.
  }
  return plainLines(source);
}
