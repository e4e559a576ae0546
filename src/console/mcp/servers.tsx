import type { JSX } from "preact";

export function McpServers(_props: {
  off: readonly string[];
  onSwitch(name: string, on: boolean): void;
}): JSX.Element | null {
  return null;
}
