import { useLayoutEffect, useRef } from "preact/hooks";

/** The newest value, for a callback that outlives the render that made it. */
export function useLatest<Value>(value: Value): { readonly current: Value } {
  const ref = useRef(value);
  ref.current = value;
  return ref;
}

export function useListener<Happened extends Event>(
  target: EventTarget,
  type: string,
  handle: (event: Happened) => void,
): void {
  const latest = useLatest(handle);
  useLayoutEffect(() => {
    const listener = (event: Event): void => latest.current(event as Happened);
    target.addEventListener(type, listener);
    return () => target.removeEventListener(type, listener);
  }, [target, type]);
}

/** A key without modifiers, unless it is being typed into something or a dialog is in front. */
export function useShortcuts(keys: Record<string, () => void>): void {
  useListener(document, "keydown", (event: KeyboardEvent) => {
    const typing = event.target instanceof Element && event.target.closest("input, textarea, select, dialog");
    if (typing || event.metaKey || event.ctrlKey || event.altKey || !Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    keys[event.key]?.();
  });
}

/** With an input method, Enter may only be choosing a word. */
export const isSubmit = (event: KeyboardEvent): boolean =>
  event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.isComposing;

export const MODIFIER = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl";
