import { type ComponentChildren, createContext, type JSX } from "preact";
import { useLayoutEffect, useMemo } from "preact/hooks";
import { useLatest, useListener } from "../hooks/listener.ts";
import { useProvided } from "./provided.ts";

export interface Command {
  /** What it is remembered by, where its label may change or is somebody's text. */
  id?: string;
  label: string;
  run(): void;
}

interface Registry {
  offers: Set<{ readonly current: readonly (Command | false | undefined)[] }>;
  /** What Esc would close, the newest last. */
  closers: Set<{ readonly current: () => void }>;
}

const RegistryContext = createContext<Registry | undefined>(undefined);

export function CommandsProvider({ children }: { children: ComponentChildren }): JSX.Element {
  const registry = useMemo((): Registry => ({ offers: new Set(), closers: new Set() }), []);
  useListener(document, "keydown", (event: KeyboardEvent) => {
    // A dialog closes itself.
    if (event.key === "Escape" && !event.isComposing && !document.querySelector("dialog[open]"))
      [...registry.closers].at(-1)?.current();
  });
  return <RegistryContext.Provider value={registry}>{children}</RegistryContext.Provider>;
}

function useMember<Member>(set: Set<Member>, member: Member, active = true): void {
  useLayoutEffect(() => {
    if (active) set.add(member);
    return () => void set.delete(member);
  }, [active]);
}

/** Puts these in the palette for as long as the caller is on the page. */
export function useCommands(commands: readonly (Command | false | undefined)[]): void {
  useMember(useProvided(RegistryContext).offers, useLatest(commands));
}

export function useOffered(): Command[] {
  return [...useProvided(RegistryContext).offers].flatMap(({ current }) => current.flatMap((each) => each || []));
}

export function useEscape(close: () => void, open = true): void {
  useMember(useProvided(RegistryContext).closers, useLatest(close), open);
}
