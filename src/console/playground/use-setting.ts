import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useLatest } from "../hooks/listener.ts";

const PAUSE_MS = 800;

interface Typed {
  value: string;
  onInput(event: { currentTarget: { value: string } }): void;
  onChange(): void;
}

/**
 * The props of a field that is saved after a pause, when it is left and when it is taken away. What is typed is shown
 * until it has been saved, so an answer to an earlier save cannot overwrite it. `save` returns false for what it cannot take.
 */
export function useSetting(stored: string, save: (typed: string) => Promise<boolean> | false): Typed {
  const [draft, setDraft] = useState<string>();
  const unsaved = useRef<string | undefined>(undefined);
  const timer = useRef(0);
  const latest = useLatest(save);
  function flush(): void {
    const typed = unsaved.current;
    clearTimeout(timer.current);
    unsaved.current = undefined;
    const saving = typed !== undefined && latest.current(typed);
    if (saving)
      saving.then((saved) =>
        setDraft((now) => (saved && now === typed && unsaved.current === undefined ? undefined : now)),
      );
  }
  useLayoutEffect(() => flush, []);
  return {
    value: draft ?? stored,
    onChange: flush,
    onInput({ currentTarget: { value } }) {
      unsaved.current = value;
      setDraft(value);
      clearTimeout(timer.current);
      timer.current = setTimeout(flush, PAUSE_MS);
    },
  };
}
