import { type Line, type RichText, runsOf, type Span } from "../../text/rich.ts";

/** A zero-width space. It parts markers that would run together, where a backslash would show or do nothing. */
const GAP = "\u200b";

/** With the colon that would start an address or an emoji's name. */
const SPECIAL = /[\\*_~`|[<]|:(?=\/\/|[\w+-]+:)/g;
/** A backslash before a digit would show, so a list's number has it before the dot. */
const BLOCK_START = /^\s*(?=[#>+-])|^\s*\d+(?=[.)](?:\s|$))/gm;
/** Brackets count only in pairs, and closing punctuation belongs to the sentence. */
const BARE_URL = /(https?:\/\/(?:[^\s<>()"`\\]|\([^\s<>()"`\\]*\))+(?<![.,:;!?'*\]]))/;
/** Discord shows a masked link raw if its label looks like an address or holds an emoji, and reads no escapes there. */
const BAD_LABEL = /[\\*_~`|[\]<@]|:\S|\p{Extended_Pictographic}/u;

const escaped = (text: string): string => text.replace(SPECIAL, "\\$&").replace(BLOCK_START, "$&\\");

const parted = (backticks: string): string => [...backticks].join(GAP);

function inlineCode(text: string): string {
  if (!text.includes("`")) return `\`${text}\``;
  // Three backticks would open a block. Discord drops one space between the fence and a backtick.
  return `\`\`${text.replace(/`{2,}/g, parted).replace(/^(?= *`)|(?<=` *)$/g, " ")}\`\``;
}

function emphasised(markup: string, { bold, italic, strike }: Span): string {
  const core = markup.trim();
  if (!core) return markup;
  const stars = "*".repeat((bold ? 2 : 0) + (italic ? 1 : 0));
  const starred = stars + core + stars;
  // The search for closing tildes overlooks a backslash.
  return markup.replace(core, () => (strike ? `~~${starred.replace(/~$/, `~${GAP}`)}~~` : starred));
}

/** Code and addresses take no escapes, so emphasis around them is left out if something inside could close it. */
function verbatim(markup: string, span: Span): string {
  return /[*\\]|~~/.test(markup) ? markup : emphasised(markup, span);
}

function piecesOf(span: Span): string[] {
  const { text, code, href } = span;
  if (href) return [verbatim(`[${text}](<${href.replace(/[<>()\\]/g, percentEncoded)}>)`, span)];
  if (code) return [verbatim(inlineCode(text), span)];
  // Angle brackets end an address, which would otherwise swallow the backslash or the marker after it.
  return text
    .split(BARE_URL)
    .map((piece, index) => (index % 2 ? verbatim(`<${piece}>`, span) : emphasised(escaped(piece), span)));
}

const percentEncoded = (char: string): string => `%${char.charCodeAt(0).toString(16).toUpperCase()}`;

function joined(spans: readonly Span[], alike: (one: Span, other: Span) => boolean): Span[] {
  const result: Span[] = [];
  for (const span of spans) {
    const last = result.at(-1);
    if (last && alike(last, span)) last.text += span.text;
    else if (span.text) result.push({ ...span });
  }
  return result;
}

/** A link that Discord would not mask is written out. */
function maskable({ href, ...span }: Span): Span {
  if (!href) return span;
  if (/^https?:\/\/\S+$/.test(href) && span.text.trim() && !BAD_LABEL.test(span.text)) return { ...span, href };
  const same = href.replace(/^mailto:/, "") === span.text;
  return { ...span, code: false, text: same ? span.text : `${span.text} (${href})` };
}

const sameLink = (one: Span, other: Span): boolean => Boolean(one.href) && one.href === other.href;

const sameStyle = (one: Span, other: Span): boolean =>
  !one.href && !other.href && (["bold", "italic", "strike", "code"] as const).every((key) => !one[key] === !other[key]);

function lineMarkup({ spans }: Line): string {
  const pieces = joined(joined(spans, sameLink).map(maskable), sameStyle).flatMap(piecesOf).filter(Boolean);
  return pieces
    .map((piece, index) => (/^[*~`]/.test(piece) && pieces[index - 1]?.at(-1) === piece[0] ? GAP + piece : piece))
    .join("");
}

function codeBlock(language: string, lines: readonly Line[]): string {
  const code = lines
    .map(({ spans }) => spans.map(({ text }) => text).join(""))
    .join("\n")
    .replace(/`{3,}/g, parted)
    // Blank lines at either end would be dropped, and an empty block would show its fences.
    .replace(/^(?=\n|$)|(?<=\n)$/g, GAP);
  return `\`\`\`${/^[\w+.#-]+$/.test(language) ? language : ""}\n${code}\n\`\`\``;
}

function blocksMarkup(lines: readonly Line[]): string {
  return runsOf(lines, "codeBlock")
    .map(([language, run]) => (language === undefined ? run.map(lineMarkup).join("\n") : codeBlock(language, run)))
    .join("\n");
}

/** Discord has no plain mode, so unstyled text is escaped too. */
export function discordMarkup(text: RichText): string {
  return (
    runsOf(text, "quoted")
      .map(([quoted, lines]) => (quoted ? `> ${blocksMarkup(lines).replaceAll("\n", "\n> ")}` : blocksMarkup(lines)))
      .join("\n")
      // A message is trimmed, which would cost the first line its indent and bare the mark of an empty quote.
      .replace(/^(?=\s+\S)|(?<=(?:^|\n)> )(?=\s*$)/g, GAP)
      .toWellFormed()
  );
}
