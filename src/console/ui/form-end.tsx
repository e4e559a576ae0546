import type { JSX } from "preact";
import type { Action } from "../hooks/action.ts";
import { Problem } from "./notices.tsx";

interface Props {
  action: Action;
  verb: string;
  danger?: boolean;
  /** Whether the dialog around it opens with the focus on the verb. */
  focused?: true;
  /** The label of the way out. */
  cancel?: string;
  onCancel(): void;
}

/** How a form ends: why it was refused, the way out, and the button that submits it. */
export function FormEnd({ action, verb, danger, focused, cancel = "Cancel", onCancel }: Props): JSX.Element {
  return (
    <>
      <Problem error={action.error} />
      <footer class="row end">
        <button type="button" onClick={onCancel}>
          {cancel}
        </button>
        <button type="submit" data-focus={focused} class={danger ? "danger" : "primary"} disabled={action.busy}>
          {verb}
        </button>
      </footer>
    </>
  );
}
