import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";

interface Props {
  summary: ComponentChildren;
  /** It opens when this becomes true. The person may close it again. */
  open?: boolean;
  id?: string;
  tone?: string;
  children: ComponentChildren;
}

/** Draws its content only while it is open, so a closed one loads nothing. */
export function Fold({ summary, open = false, id, tone = "", children }: Props): JSX.Element {
  const [shown, setShown] = useState(open);
  useLayoutEffect(() => {
    if (open) setShown(true);
  }, [open]);
  return (
    <details id={id} class={`fold ${tone}`} open={shown} onToggle={(event) => setShown(event.currentTarget.open)}>
      <summary>{summary}</summary>
      {shown && <div class="stack">{children}</div>}
    </details>
  );
}

/** Opens a fold, if that is what the id names, and brings it into view. */
export function reveal(id: string): void {
  const target = document.getElementById(id);
  if (target instanceof HTMLDetailsElement) target.open = true;
  target?.scrollIntoView({ block: "start" });
  target?.querySelector<HTMLElement>(":scope > summary")?.focus({ preventScroll: true });
}

/** A link within the page. It is in the address too, so that it can be passed on. */
export function Jump({
  to,
  children,
  ...rest
}: {
  to: string;
  class?: string;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <a
      {...rest}
      href={`#${encodeURIComponent(to)}`}
      onClick={(event) => {
        event.preventDefault();
        history.replaceState(null, "", event.currentTarget.href);
        reveal(to);
      }}
    >
      {children}
    </a>
  );
}
