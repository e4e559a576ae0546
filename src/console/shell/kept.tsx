import { type ComponentChildren, createContext, type JSX } from "preact";
import { useMemo } from "preact/hooks";
import { useProvided } from "./provided.ts";

const KeptContext = createContext<Map<string, Map<string, unknown>> | undefined>(undefined);

export function KeptProvider({ children }: { children: ComponentChildren }): JSX.Element {
  return <KeptContext.Provider value={useMemo(() => new Map(), [])}>{children}</KeptContext.Provider>;
}

/** What a page keeps for when the person comes back to it. It lasts until a reload, and never reaches the disk. */
export function useKept<Value>(topic: string): Map<string, Value> {
  const topics = useProvided(KeptContext);
  if (!topics.has(topic)) topics.set(topic, new Map());
  return topics.get(topic) as Map<string, Value>;
}
