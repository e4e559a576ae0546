import { decodeHTMLStrict } from "entities/decode";
import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { type ComponentChild, h, type JSX } from "preact";
import { useMemo } from "preact/hooks";
import { ChatTokenizer } from "../../text/chat-tokenizer.ts";
import { Code } from "./code.tsx";

/* Tokens become elements of a fixed set, and never a string of HTML. So there is nothing to sanitise afterwards. */

/** A relative link would lead into the console, and any other scheme out of the browser. */
const WEB_LINK = /^(https?:\/\/|mailto:)/i;

/** Longer text is not written to be read, and would take seconds to draw. */
const MAX_LENGTH = 200_000;

const all = (tokens: readonly Token[]): ComponentChild[] => tokens.map((token) => drawn(token as MarkedToken));

function link(href: string, label: ComponentChild, raw: string): ComponentChild {
  if (!WEB_LINK.test(href)) return raw;
  return (
    <a href={decodeHTMLStrict(href)} title={href} target="_blank" rel="noopener noreferrer nofollow">
      {label}
    </a>
  );
}

function table({ header, rows }: Tokens.Table): JSX.Element {
  const cells = (tag: "th" | "td", row: Tokens.TableCell[]): JSX.Element => (
    <tr>{row.map(({ tokens, align }) => h(tag, { class: align ?? undefined }, all(tokens)))}</tr>
  );
  return (
    <div class="scrolls">
      <table>
        <thead>{cells("th", header)}</thead>
        <tbody>{rows.map((row) => cells("td", row))}</tbody>
      </table>
    </div>
  );
}

function drawn(token: MarkedToken): ComponentChild {
  switch (token.type) {
    case "space":
      return null;
    case "paragraph":
      return <p dir="auto">{all(token.tokens)}</p>;
    case "heading":
      // Below the page's own.
      return h(`h${Math.min(6, token.depth + 2)}`, { dir: "auto" }, all(token.tokens));
    case "blockquote":
    case "strong":
    case "em":
    case "del":
      return h(token.type, null, all(token.tokens));
    case "br":
    case "hr":
      return h(token.type, null);
    case "list": {
      const items = token.items.map(({ tokens }) => <li>{all(tokens)}</li>);
      return token.ordered ? (
        <ol dir="auto" start={Number(token.start)}>
          {items}
        </ol>
      ) : (
        <ul dir="auto">{items}</ul>
      );
    }
    case "checkbox":
      return token.checked ? "☑ " : "☐ ";
    case "code":
      return (
        <div>
          {token.lang && <p class="caption clip">{token.lang}</p>}
          <Code text={token.text} label="Code" />
        </div>
      );
    case "codespan":
      return <code>{token.text}</code>;
    case "table":
      return table(token);
    case "link":
      return link(token.href, all(token.tokens), token.raw);
    // Loading it would tell its host what the model has put in the address.
    case "image":
      return link(token.href, `Image: ${token.text || token.href}`, token.raw);
    case "escape":
      // Models put formulas between these, and mean no escape by them.
      return /[()[\]]/.test(token.text) ? token.raw : token.text;
    case "text":
      return token.tokens ? all(token.tokens) : decodeHTMLStrict(token.raw);
    case "html":
      // The one way to break a line in a table's cell.
      if (/^<br ?\/?>$/i.test(token.raw)) return <br />;
      return token.block ? <p>{token.raw.trimEnd()}</p> : token.raw;
    default:
      return token.raw;
  }
}

function parsed(text: string): ComponentChild {
  try {
    if (text.length <= MAX_LENGTH) return all(new Lexer({ gfm: true, tokenizer: new ChatTokenizer() }).lex(text));
  } catch {
    // Nesting deep enough to overflow the stack.
  }
  return <Code text={text} label="Text" />;
}

export function Markdown({ text }: { text: string }): JSX.Element {
  return useMemo(() => <div class="markdown">{parsed(text)}</div>, [text]);
}
