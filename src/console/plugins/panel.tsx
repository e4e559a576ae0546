import type { JSX } from "preact";

export function PluginsPanel(): JSX.Element | null {
  return null;
}
