import type { JSX } from "preact";

export function Bell(): JSX.Element | null {
  return null;
}
