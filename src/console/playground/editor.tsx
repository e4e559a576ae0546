import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useAction } from "../hooks/action.ts";
import { isSubmit } from "../hooks/listener.ts";
import { Problem } from "../ui/notices.tsx";
import { focusComposer } from "./composer.tsx";

interface Props {
  text: string;
  verb: string;
  /** What saving will do. */
  effect: string;
  onSave(text: string): Promise<void>;
  onClose(): void;
}

/** A message, being changed where it stands. */
export function Editor({ text, verb, effect, onSave, onClose }: Props): JSX.Element {
  const [draft, setDraft] = useState(text);
  const action = useAction();
  const field = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    field.current?.focus();
    return focusComposer;
  }, []);
  function onKeyDown(event: KeyboardEvent): void {
    if (isSubmit(event)) save(event);
    if (event.key !== "Escape" || event.isComposing) return;
    event.stopPropagation();
    onClose();
  }
  async function save(event: Event): Promise<void> {
    event.preventDefault();
    if (await action.run(() => onSave(draft))) onClose();
  }
  return (
    <form class="stack editor" onSubmit={save} onKeyDown={onKeyDown}>
      <textarea
        ref={field}
        rows={3}
        dir="auto"
        aria-label="Edited text"
        value={draft}
        onInput={(event) => setDraft(event.currentTarget.value)}
      />
      <Problem error={action.error} />
      <div class="row wrap end">
        <span class="muted small grow">{effect}</span>
        <button type="button" onClick={onClose}>
          Cancel
        </button>
        <button type="submit" class="primary" disabled={action.busy}>
          {verb}
        </button>
      </div>
    </form>
  );
}
