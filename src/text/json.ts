/** Deeper than any real arguments or request, and far from the end of the stack. */
const MAX_DEPTH = 64;

/** Copies parsed JSON, passing every string and number through `change` with the key that it stands under. */
export function mapLeaves(
  value: unknown,
  change: (leaf: string | number, key: string) => unknown,
  key = "",
  depth = 0,
): unknown {
  if (typeof value === "string" || typeof value === "number") return change(value, key);
  if (typeof value !== "object" || value === null) return value;
  if (depth >= MAX_DEPTH) return "[too deeply nested]";
  if (Array.isArray(value)) return value.map((item) => mapLeaves(item, change, key, depth + 1));
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [name, mapLeaves(item, change, name, depth + 1)]),
  );
}
