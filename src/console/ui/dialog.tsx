import type { ComponentChildren, JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { useAction } from "../hooks/action.ts";
import { IconButton } from "./buttons.tsx";
import { FormEnd } from "./form-end.tsx";

interface Props {
  title: string;
  kind?: "palette" | "wide" | "full";
  onClose(): void;
  children: ComponentChildren;
}

/** Open for as long as it is rendered. The focus goes to what has `data-focus`, and comes back afterwards. */
export function Dialog({ title, kind, onClose, children }: Props): JSX.Element {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    const before = document.activeElement;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>("[data-focus]")?.focus();
    return () => {
      dialog?.close();
      // Chromium gives a text field its focus back, but no caret.
      if (!(before instanceof HTMLElement)) return;
      before.blur();
      before.focus({ preventScroll: true });
    };
  }, []);
  return (
    <dialog
      ref={ref}
      class={kind}
      aria-label={title}
      onCancel={(event) => event.target === ref.current && onClose()}
      // Only the palette: a stray click must not cost anyone a form.
      onPointerDown={(event) => kind === "palette" && event.target === ref.current && onClose()}
    >
      {kind !== "palette" && (
        <header class="row">
          <h2 class="grow">{title}</h2>
          <IconButton icon="close" label="Close" onClick={onClose} />
        </header>
      )}
      {children}
    </dialog>
  );
}

interface ConfirmProps extends Omit<Props, "kind"> {
  verb: string;
  danger?: boolean;
  onConfirm(): Promise<unknown>;
}

/** A form in a dialog, which stays open with the cause if what it does is refused. */
export function Confirm({ title, verb, danger, onConfirm, onClose, children }: ConfirmProps): JSX.Element {
  const action = useAction();
  return (
    <Dialog title={title} onClose={onClose}>
      <form
        class="stack"
        onSubmit={async (event) => {
          event.preventDefault();
          if (await action.run(onConfirm)) onClose();
        }}
      >
        {children}
        <FormEnd action={action} verb={verb} danger={danger} focused onCancel={onClose} />
      </form>
    </Dialog>
  );
}
