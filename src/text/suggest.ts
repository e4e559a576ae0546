import { closest, distance } from "fastest-levenshtein";

export function didYouMean(
  name: string,
  known: readonly string[],
  shown = (nearest: string): string => nearest,
): string {
  const nearest = known.length > 0 ? closest(name, known) : "";
  return nearest && distance(name, nearest) <= Math.max(2, name.length / 2) ? ` Did you mean ${shown(nearest)}?` : "";
}
