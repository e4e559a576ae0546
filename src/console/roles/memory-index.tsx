import type { JSX } from "preact";

export function MemoryIndex(_props: { revision: number }): JSX.Element | null {
  return null;
}
