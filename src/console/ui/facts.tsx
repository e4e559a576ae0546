import type { ComponentChildren, JSX } from "preact";

/** Named values, side by side. Those with nothing to show are left out. */
export function Facts({ of, large }: { of: Record<string, ComponentChildren>; large?: boolean }): JSX.Element {
  return (
    <dl class={large ? "facts large" : "facts"}>
      {Object.entries(of).map(
        ([name, value]) =>
          value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

/** A share from 0 to 1, as a bar. */
export function Share({ of }: { of: number }): JSX.Element {
  return (
    <span class="share" aria-hidden="true">
      <span style={{ width: `${Math.max(1, 100 * (of || 0))}%` }} />
    </span>
  );
}
