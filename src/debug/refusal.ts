/** A request that cannot be met. Its message is for whoever asked. */
export class Refusal extends Error {
  constructor(
    readonly kind: "invalid" | "unknown" | "forbidden" | "impossible" | "oversized",
    message: string,
  ) {
    super(message);
  }
}

/** For input that a schema has found fault with. It names the first faults and their places, after `lead`. */
export function refusalOf(issues: readonly { path: readonly PropertyKey[]; message: string }[], lead = ""): Refusal {
  const faults = issues.map(({ path, message }) => (path.length > 0 ? `${path.join(".")}: ${message}` : message));
  return new Refusal("invalid", `${lead}${faults.slice(0, 5).join("; ")}.`);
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
