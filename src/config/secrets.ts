import { createDecipheriv, createHmac, hash, hkdfSync } from "node:crypto";
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve, sep } from "node:path";
import { unescape as percentDecoded } from "node:querystring";
import { mapLeaves } from "../text/json.ts";
import { isSecretKey } from "../text/mask.ts";
import { decode } from "./files.ts";

export type Env = Readonly<Record<string, string | undefined>>;

/** What PicoClaw writes in config.json for a secret that is kept elsewhere. */
export const NOT_HERE = "[NOT_HERE]";

function fromFile(name: string, folder: string): string {
  if (!existsSync(resolve(folder, name))) throw new Error(`file://${name} does not exist in ${folder}`);
  const path = realpathSync(resolve(folder, name));
  if (!path.startsWith(realpathSync(folder) + sep)) throw new Error(`file://${name} is outside ${folder}`);
  const secret = decode(readFileSync(path)).trim();
  if (!secret) throw new Error(`file://${name} is empty`);
  return secret;
}

/** PicoClaw's format: salt, nonce, then AES-256-GCM, under a key from a passphrase and an SSH key file together. */
function decrypted(base64: string, env: Env): string {
  const passphrase = env.PICOCLAW_KEY_PASSPHRASE;
  if (!passphrase) throw new Error("an enc:// secret needs PICOCLAW_KEY_PASSPHRASE");
  const keyFile = readFileSync(env.PICOCLAW_SSH_KEY_PATH ?? join(homedir(), ".ssh", "picoclaw_ed25519.key"));
  const material = createHmac("sha256", hash("sha256", keyFile, "buffer"))
    .update(passphrase)
    .digest();
  const blob = Buffer.from(base64, "base64");
  try {
    const key = Buffer.from(hkdfSync("sha256", material, blob.subarray(0, 16), "picoclaw-credential-v1", 32));
    const decipher = createDecipheriv("aes-256-gcm", key, blob.subarray(16, 28)).setAuthTag(blob.subarray(-16));
    return Buffer.concat([decipher.update(blob.subarray(28, -16)), decipher.final()]).toString();
  } catch {
    throw new Error("the enc:// secret does not open with this passphrase and key file");
  }
}

/** Replaces `file://` and `enc://` references, wherever they stand in a value, by what they refer to. */
export function revealed(value: unknown, folder: string, env: Env): unknown {
  return mapLeaves(value, (leaf) => {
    const [, scheme, rest = ""] = /^(file|enc):\/\/(.*)$/s.exec(String(leaf).trim()) ?? [];
    if (scheme === "file") return fromFile(rest.trim(), folder);
    return scheme === "enc" ? decrypted(rest, env) : leaf;
  });
}

/** Whether a header or URL parameter holds a credential. Taking `production` for one would mask the word in every file. */
function isCredential(name: string, value: string): boolean {
  if (isSecretKey(name) || /(^|[-_])(key|auth|sig|signature)$/i.test(name)) return true;
  return /^(?=.*\d)[\w+/=.-]{20,}$/.test(value) && !/(version|beta)$/i.test(name);
}

function secretsInUrl(text: string): string[] {
  if (!URL.canParse(text)) return [];
  const { username, password, searchParams } = new URL(text);
  const login = password || username;
  const parameters = [...searchParams].flatMap(([name, value]) => (isCredential(name, value) ? [value] : []));
  return login ? [login, percentDecoded(login), ...parameters] : parameters;
}

/** Goes by key and not by schema: the token of a feature that we lack is as secret as any, and sits in the same file. */
export function secretsIn(value: unknown): string[] {
  const found: string[] = [];
  mapLeaves(value, (leaf, keys) => {
    const text = String(leaf).trim();
    const [key = "", parent = ""] = keys.toReversed();
    const secret = isSecretKey(key) || (parent.endsWith("headers") && isCredential(key, text));
    if (secret && text !== NOT_HERE) found.push(text.replace(/^(Bearer|Basic) /, ""));
    found.push(...secretsInUrl(text));
  });
  return found;
}
