import { escapeControls } from "../../text/controls.ts";
import { didYouMean } from "../../text/suggest.ts";

export const SERVERS = ["tools", "mcp", "servers"] as const;

export const RESTART = "A running gateway takes this up when it is restarted.";

export function noSuchServer(name: string, known: readonly string[], path: string): Error {
  return new Error(`There is no MCP server ${name} in ${path}.${didYouMean(name, known)}`);
}

export function print(...lines: string[]): void {
  console.log(lines.map(escapeControls).join("\n"));
}
