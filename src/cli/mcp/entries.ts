import type { Change } from "../../config/edit.ts";
import { objectAt, readYaml } from "../../config/files.ts";
import { escapeControls } from "../../text/controls.ts";
import { didYouMean } from "../../text/suggest.ts";

export const SERVERS = ["tools", "mcp", "servers"] as const;

/** Where `.security.yml` has a server's headers. */
export const secretsAt = (name: string): string[] => ["mcp", "servers", name];

/** Left behind, they would be sent to the next server of that name. */
export async function withoutSecrets(securityPath: string, name: string): Promise<Change[]> {
  const kept = objectAt(await readYaml(securityPath), "mcp.servers");
  return Object.hasOwn(kept, name) ? [[secretsAt(name), undefined]] : [];
}

export const SERVER_NAME = /^[\p{L}\p{N}]\P{Cc}*$/u;

export const RESTART = "A running gateway takes this up when it is restarted.";

export function noSuchServer(name: string, known: readonly string[], path: string): Error {
  return new Error(`There is no MCP server ${name} in ${path}.${didYouMean(name, known)}`);
}

export function print(...lines: string[]): void {
  console.log(lines.map(escapeControls).join("\n"));
}
