import { useRef, useState } from "preact/hooks";

export interface Action {
  busy: boolean;
  error?: unknown;
  /** Resolves with whether it went well. A second press while it is busy does nothing. */
  run(work: () => Promise<unknown>): Promise<boolean>;
}

export function useAction(): Action {
  const [state, setState] = useState<Pick<Action, "busy" | "error">>({ busy: false });
  const running = useRef(false);
  return {
    ...state,
    async run(work) {
      if (running.current) return false;
      running.current = true;
      const pressed = document.activeElement;
      setState({ busy: true });
      try {
        await work();
        setState({ busy: false });
        return true;
      } catch (error) {
        setState({ busy: false, error });
        return false;
      } finally {
        running.current = false;
        // A control that is disabled meanwhile loses the focus.
        requestAnimationFrame(() => {
          if (document.activeElement === document.body && pressed instanceof HTMLElement)
            pressed.focus({ preventScroll: true });
        });
      }
    },
  };
}
