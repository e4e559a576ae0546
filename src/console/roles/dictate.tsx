import type { JSX } from "preact";

export function Dictate(_props: { onText(text: string): void; onError(error: unknown): void }): JSX.Element | null {
  return null;
}
