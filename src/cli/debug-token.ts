import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { savedToken, tokenFile } from "../client/token.ts";
import { newSecret } from "../store/keys.ts";
import type { Setup } from "./setup.ts";

/** The configured token, else the generated one. Deleting its file makes a new one. */
export function debugToken({ config, home, masker }: Setup): string {
  const known = config.debug.token || savedToken(home);
  const token = known ?? newSecret();
  if (!known) {
    mkdirSync(dirname(tokenFile(home)), { recursive: true, mode: 0o700 });
    writeFileSync(tokenFile(home), `${token}\n`, { mode: 0o600 });
  }
  masker.add([token]);
  return token;
}
