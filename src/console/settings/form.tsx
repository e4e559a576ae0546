import type { ComponentChildren, JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import type { GatewaySettings, SettingsChanges } from "../../client/settings.ts";
import { useAction } from "../hooks/action.ts";
import { FormEnd } from "../ui/form-end.tsx";

export interface Saving {
  settings: GatewaySettings;
  save(changes: SettingsChanges): Promise<void>;
}

interface FormProps {
  title: string;
  about: string;
  locked: boolean;
  overriddenBy?: string;
  changed: boolean;
  onSave(): Promise<void>;
  onDiscard(): void;
  children: ComponentChildren;
}

/** One setting, saved by itself. If that is refused, what was typed stays. */
export function SettingForm(props: FormProps): JSX.Element {
  const { title, about, locked, overriddenBy, changed, onSave, onDiscard, children } = props;
  const action = useAction();
  const [saved, setSaved] = useState(false);
  const form = useRef<HTMLFormElement>(null);
  const edits = useRef(0);
  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    if (!changed) return;
    const before = edits.current;
    // What has been typed meanwhile is not saved, and must stay.
    if (!(await action.run(onSave)) || edits.current !== before) return;
    setSaved(true);
    // The button that has the focus is about to go.
    if (form.current?.contains(document.activeElement) || document.activeElement === document.body)
      form.current?.focus({ preventScroll: true });
    onDiscard();
  }
  function edited(): void {
    edits.current++;
    setSaved(false);
  }
  return (
    <form ref={form} tabIndex={-1} class="stack" aria-label={title} onSubmit={submit} onInput={edited}>
      <header class="row">
        <div class="grow">
          <h3>{title}</h3>
          <p class="muted small">{about}</p>
        </div>
        <span role="status">{saved && <span class="badge good">Saved</span>}</span>
      </header>
      {overriddenBy && (
        <p class="notice">
          The variable <code>{overriddenBy}</code> sets this, whatever the file says.
        </p>
      )}
      <fieldset class="stack" disabled={locked}>
        {children}
        {changed && (
          <FormEnd action={action} verb="Save" cancel="Discard" onCancel={() => action.run(async () => onDiscard())} />
        )}
      </fieldset>
    </form>
  );
}
