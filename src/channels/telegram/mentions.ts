import type { Line, Span } from "../../text/rich.ts";

/** Without a scheme only a well-known ending counts: Telegram reads `notes.txt/@name` as a mention. */
const HOST = /https?:\/\/[\w:@-]+\.[\w.:@-]*[a-z\d]|(?<![\w.@-])[\w.-]+\.(?:com|org|net|io|me)/;

/** A URL is matched only to be stepped over. The @ of an e-mail address follows a letter or a digit. */
const URL_OR_MENTION = new RegExp(`(?:${HOST.source})[/?#][^\\s<>"«»]*|(?<![\\p{L}\\p{N}_])@\\w{3,}`, "gu");

/** Where Telegram would notify someone. It has no switch against that, but finds no mention in code. */
export function mentionsIn(text: string): { offset: number; length: number }[] {
  return [...text.matchAll(URL_OR_MENTION)]
    .filter(([found]) => found.startsWith("@"))
    .map(({ 0: found, index }) => ({ offset: index, length: found.length }));
}

/** Code and links hold no mention. But Telegram drops a link to a host with no dot, and reads its label as text. */
function isClosed({ code, href }: Span): boolean {
  return href ? /^https?:\/\/([\w-]+\.)+[\w-]+(:\d{1,4})?([/?#]|$)/i.test(href) : Boolean(code);
}

/** Reads the line as a whole, as Telegram does, since a change of style does not end a name or an address. */
export function mentionsAsCode(line: Line): Line {
  if (line.codeBlock !== undefined) return line;
  const open = line.spans.map((span) => (isClosed(span) ? " ".repeat(span.text.length) : span.text));
  const edges = mentionsIn(open.join("")).flatMap(({ offset, length }) => [offset, offset + length]);
  let start = 0;
  const spans = line.spans.flatMap((span): Span[] => {
    const cuts = [0, ...edges.map((edge) => Math.max(edge - start, 0))];
    start += span.text.length;
    // Every second piece lies between the edges of a mention.
    return cuts.flatMap((cut, index) => {
      const text = span.text.slice(cut, cuts[index + 1]);
      return text ? { ...span, text, ...(index % 2 === 1 && { code: true, href: undefined }) } : [];
    });
  });
  return { ...line, spans };
}
