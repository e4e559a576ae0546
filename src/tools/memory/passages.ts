export interface Lines {
  /** Counted from 1. */
  first: number;
  last: number;
  text: string;
}

/** In bytes, so that a passage of Chinese too stays within the 512 tokens of a small embedding model. */
const MAX_BYTES = 1000;

const HEADING = /^#{1,6}\s/;

const encoder = new TextEncoder();
const room = new Uint8Array(MAX_BYTES);

/** A long line is cut after a space or a full stop, if there is one in the second half of the piece. */
function* piecesOf(line: string): Generator<string> {
  let rest = line;
  while (rest) {
    const fits = rest.slice(0, encoder.encodeInto(rest.slice(0, MAX_BYTES + 1), room).read);
    const pause = Math.max(...[" ", "。"].map((mark) => fits.lastIndexOf(mark))) + 1;
    const end = fits.length < rest.length && pause > fits.length / 2 ? pause : fits.length;
    if (fits.slice(0, end).trim()) yield fits.slice(0, end);
    rest = rest.slice(end);
  }
}

/** Cuts a note at its headings, and else between paragraphs where it can. So an edit changes few of its passages. */
export function passagesOf(note: string): Lines[] {
  const passages: Lines[] = [];
  let hasBody = false;
  for (const [index, line] of note.split("\n").entries()) {
    const heading = HEADING.test(line);
    for (const piece of piecesOf(line.trimEnd())) {
      const open = passages.at(-1);
      const gap = "\n".repeat(Math.min(2, index + 1 - (open?.last ?? 0)));
      const size = Buffer.byteLength(open?.text ?? "");
      const full = size + Buffer.byteLength(gap + piece) > MAX_BYTES || (gap.length > 1 && size > MAX_BYTES / 2);
      if (open && !full && !(heading && hasBody))
        Object.assign(open, { last: index + 1, text: open.text + gap + piece });
      else passages.push({ first: index + 1, last: index + 1, text: piece });
      hasBody = !heading;
    }
  }
  return passages;
}
