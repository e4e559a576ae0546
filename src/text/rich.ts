/** Styled text that belongs to no platform. A span's text is always literal, so nothing in it can become markup. */
export type RichText = readonly Line[];

export interface Style {
  bold?: boolean;
  italic?: boolean;
  strike?: boolean;
  code?: boolean;
  href?: string;
}

export interface Span extends Style {
  text: string;
}

/** Each line knows its own block, so text can be cut between any two lines and both halves are complete. */
export interface Line {
  spans: readonly Span[];
  quoted?: boolean;
  /** Set on the lines of a code block: its language, or the empty string. */
  codeBlock?: string;
}

export const BLANK: Line = { spans: [] };

export function plainLines(text: string, block: Omit<Line, "spans"> = {}): Line[] {
  return text.split("\n").map((line) => ({ ...block, spans: [{ text: line }] }));
}

/** A link keeps its address, in brackets after the label. */
export function plainSpans(spans: readonly Span[]): string {
  return spans
    .map(({ text, href }, index) =>
      href && href !== spans[index + 1]?.href && !href.endsWith(text) ? `${text} (${href})` : text,
    )
    .join("");
}

export function unstyled(text: RichText): RichText {
  return text.map(({ spans }) => ({ spans: [{ text: plainSpans(spans) }] }));
}

export function isBlank({ spans }: Line): boolean {
  return spans.every(({ text }) => !text.trim());
}

/** Neighbouring lines that agree in `key`, for renderers that open and close a block around them. */
export function runsOf<Key extends "quoted" | "codeBlock">(text: RichText, key: Key): [Line[Key], Line[]][] {
  const runs: [Line[Key], Line[]][] = [];
  for (const line of text) {
    const last = runs.at(-1);
    if (last && last[0] === line[key]) last[1].push(line);
    else runs.push([line[key], [line]]);
  }
  return runs;
}
