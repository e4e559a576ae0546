/** The index just past the first `count` code points. */
function endOf(text: string, count: number): number {
  let index = 0;
  for (let seen = 0; seen < count && index < text.length; seen++) {
    index += (text.codePointAt(index) ?? 0) > 0xffff ? 2 : 1;
  }
  return index;
}

export function firstCodePoints(text: string, count: number): string {
  return text.slice(0, endOf(text, count));
}

/** At most `max` code points. A cut ends in `...` within that length, unless there is no room for more than dots. */
export function clip(text: string, max: number): string {
  if (text.length <= max || endOf(text, max) === text.length) return text;
  return max <= 3 ? firstCodePoints(text, max) : `${firstCodePoints(text, max - 3)}...`;
}

export function firstLine(text: string): string {
  return text.trimStart().split("\n", 1)[0] ?? "";
}
