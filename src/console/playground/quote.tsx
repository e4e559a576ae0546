import type { JSX, RefObject } from "preact";
import { useState } from "preact/hooks";
import { useListener } from "../hooks/listener.ts";
import { useEscape } from "../shell/commands.tsx";

/** Appears under text that is selected `within`. */
export function QuoteButton({
  within,
  onQuote,
}: {
  within: RefObject<HTMLElement | null>;
  onQuote(text: string): void;
}): JSX.Element | null {
  const [chosen, setChosen] = useState<{ text: string; left: number; top: number }>();
  const clear = (): void => getSelection()?.removeAllRanges();

  useListener(document, "selectionchange", () => {
    const selection = getSelection();
    const text = selection?.toString().trim();
    if (!selection || !text || !within.current?.contains(selection.anchorNode)) return setChosen(undefined);
    const { left, bottom } = selection.getRangeAt(0).getBoundingClientRect();
    setChosen({ text, left: Math.min(left, innerWidth - 90), top: Math.min(bottom + 6, innerHeight - 40) });
  });
  useEscape(clear, chosen !== undefined);
  if (!chosen) return null;
  return (
    <button
      type="button"
      class="quote"
      style={{ left: `${chosen.left}px`, top: `${chosen.top}px` }}
      // A press would otherwise end the selection, and take this button away before its click.
      onPointerDown={(event) => event.preventDefault()}
      onClick={() => {
        clear();
        onQuote(chosen.text);
      }}
    >
      Quote
    </button>
  );
}
