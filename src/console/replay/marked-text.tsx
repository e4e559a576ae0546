import { diffWordsWithSpace } from "diff";
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { Code } from "../ui/code.tsx";

/** Texts that have little in common take quadratic time, and marks would say nothing of them. */
const GIVE_UP = { timeout: 200 };
const MAX_LENGTH = 60_000;
const MIN_SHARED = 0.2;

/** One side's text, with the words that the other lacks marked. */
export function MarkedText({
  a,
  b,
  side,
  label,
}: {
  a: string;
  b: string;
  side: "a" | "b";
  label: string;
}): JSX.Element {
  const changes = useMemo(
    () => (a && b && a !== b && a.length + b.length < MAX_LENGTH ? diffWordsWithSpace(a, b, GIVE_UP) : undefined),
    [a, b],
  );
  const shared =
    changes?.reduce((sum, { added, removed, value }) => sum + (added || removed ? 0 : value.trim().length), 0) ?? 0;
  if (!changes || shared < MIN_SHARED * Math.min(a.length, b.length))
    return <Code text={side === "a" ? a : b} label={label} />;
  return (
    <figure class="code" aria-label={label}>
      <pre>
        {changes.map(({ added, removed, value }) =>
          added ? side === "b" && <ins>{value}</ins> : removed ? side === "a" && <del>{value}</del> : value,
        )}
      </pre>
    </figure>
  );
}
