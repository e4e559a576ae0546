import { randomUUID } from "node:crypto";
import { linkSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { savedToken, tokenFile } from "../client/token.ts";
import { newSecret } from "../store/keys.ts";
import type { Setup } from "./setup.ts";

/** Processes that share a home may start together, and all must end up with the first one's token. */
function generate(home: string): string {
  const path = tokenFile(home);
  const draft = `${path}.${randomUUID()}`;
  const token = newSecret();
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(draft, `${token}\n`, { mode: 0o600 });
  try {
    linkSync(draft, path);
  } catch {
    // The file is another process's, or it is empty, or this file system has no links.
    if (!savedToken(home)) renameSync(draft, path);
  }
  rmSync(draft, { force: true });
  return savedToken(home) ?? token;
}

/** The configured token, else the generated one. Deleting its file makes a new one. */
export function debugToken({ config, home, masker }: Setup): string {
  const token = config.debug.token || savedToken(home) || generate(home);
  masker.add([token]);
  return token;
}
