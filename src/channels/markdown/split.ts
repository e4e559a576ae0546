import { isBlank, type Line, type RichText, type Span } from "../../text/rich.ts";

/** A link's address counts, so that a part still fits if it has to be sent again without markup. */
const overhead = ({ href }: Span): number => (href ? href.length + 3 : 0);

/** In UTF-16 units, the strictest way that a platform counts. */
export function sizeOf(text: RichText): number {
  return text.reduce(
    (total, { spans }) => spans.reduce((sum, span) => sum + span.text.length + overhead(span), total + 1),
    -1,
  );
}

/** After a space if there is one in the second half, else between characters as people see them. */
function cutPoint(text: string, room: number): number {
  const space = text.lastIndexOf(" ", room - 1) + 1;
  if (space > room / 2) return space;
  const whole = new Intl.Segmenter().segment(text.slice(0, room + 2)).containing(room)?.index ?? 0;
  return whole || ((text.codePointAt(room - 1) ?? 0) > 0xffff ? room - 1 : room);
}

/** Breaks a line that is too long for any one message. */
function wrap(line: Line, limit: number): Line[] {
  if (sizeOf([line]) <= limit) return [line];
  const lines: Line[] = [];
  let spans: Span[] = [];
  let used = 0;
  for (const whole of line.spans) {
    // A link that leaves no room for its label is shown as text.
    let span =
      overhead(whole) > limit / 2 ? { ...whole, href: undefined, text: `${whole.text} (${whole.href})` } : whole;
    while (used + overhead(span) + span.text.length > limit) {
      const room = limit - used - overhead(span);
      const cut = room > limit / 8 ? cutPoint(span.text, room) : 0;
      lines.push({ ...line, spans: cut > 0 ? [...spans, { ...span, text: span.text.slice(0, cut) }] : spans });
      span = { ...span, text: span.text.slice(cut) };
      spans = [];
      used = 0;
    }
    spans.push(span);
    used += overhead(span) + span.text.length;
  }
  return [...lines, { ...line, spans }];
}

function trimmed(lines: Line[]): Line[] {
  return lines.slice(
    lines.findIndex((line) => !isBlank(line)),
    lines.findLastIndex((line) => !isBlank(line)) + 1,
  );
}

/** Cuts at line ends into parts of at most `limit`, which must be 32 or more. Only blank lines at a cut are dropped. */
export function split(text: RichText, limit: number): RichText[] {
  const parts: Line[][] = [];
  let part: Line[] = [];
  let room = -1;
  for (const whole of text) {
    for (const [index, line] of wrap(whole, limit).entries()) {
      const size = sizeOf([line]) + 1;
      // The pieces of one line never share a part, which would put a break in it that was not there.
      if (size > room || index > 0) {
        part = [];
        parts.push(part);
        room = limit + 1;
      }
      part.push(line);
      room -= size;
    }
  }
  return parts.map(trimmed).filter((lines) => lines.length > 0);
}
