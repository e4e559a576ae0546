/** A request that cannot be met. Its message is for whoever asked. */
export class Refusal extends Error {
  constructor(
    readonly kind: "invalid" | "unknown" | "forbidden" | "impossible" | "oversized",
    message: string,
  ) {
    super(message);
  }
}

/** The one of `found` that a prefix stands for. */
export function theOne<Found>(
  noun: string,
  given: string,
  found: readonly Found[],
  idOf: (item: Found) => string,
): Found {
  const [first, ...others] = found;
  if (first === undefined) throw new Refusal("unknown", `${given} names no ${noun}.`);
  if (others.length === 0) return first;
  const some = found.slice(0, 3).map(idOf).join(", ");
  throw new Refusal("invalid", `${given} fits more than one ${noun}, such as ${some}. Give more of the id.`);
}
