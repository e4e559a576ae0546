import type { JSX } from "preact";

export function VisualFrame(_props: { html: string; title: string; fill?: boolean }): JSX.Element | null {
  return null;
}
