import { createDecipheriv, createHmac, hash, hkdfSync } from "node:crypto";
import { existsSync, readFileSync, realpathSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join, resolve, sep } from "node:path";
import { unescape as percentDecoded } from "node:querystring";
import { mapLeaves, parsedJson } from "../text/json.ts";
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

const REFERENCE = /^(file|enc):\/\/(.*)$/s;

export const isReference = (value: string): boolean => REFERENCE.test(value.trim());

/** Replaces `file://` and `enc://` references, wherever they stand in a value, by what they refer to, and adds that to `found`. */
export function revealed(value: unknown, folder: string, env: Env, found: string[] = []): unknown {
  return mapLeaves(value, (leaf) => {
    const [, scheme, rest = ""] = REFERENCE.exec(String(leaf).trim()) ?? [];
    if (!scheme) return leaf;
    const secret = scheme === "file" ? fromFile(rest.trim(), folder) : decrypted(rest, env);
    found.push(secret);
    return secret;
  });
}

const WITHIN_NAME = /(^|[-_])(tokens?|secrets?|passw(or)?d|api[-_]?keys?)([-_]|$)/i;
const ABOUT_ONE = /^max[-_]|[-_](url|uri|endpoint|file|path|dir|name|type|id|limit|header|mode)$/i;

/** For where a name only hints at a credential. A region, a scope or a time zone must not pass. */
const mayBeCredential = (value: string): boolean =>
  /^[\w+/=.%-]{14,}$/.test(value) && (/\d/.test(value) || !value.includes("/"));

function namesCredential(name: string, value: string): boolean {
  if (isSecretKey(name) || /(^|[-_])(key|auth|pat|sig|signature)$/i.test(name)) return true;
  return WITHIN_NAME.test(name) && !ABOUT_ONE.test(name) && mayBeCredential(value);
}

/** A server that complains quotes the credential without its scheme, or one cookie of several. */
function partsOf(name: string, value: string): string[] {
  if (/cookie/i.test(name)) return [value, ...(value.match(/(?<==)[^;]+/g) ?? []).filter(mayBeCredential)];
  return [/authorization/i.test(name) ? value.replace(/^[\w-]+ +/, "") : value.replace(/^(Bearer|Basic|token) /i, "")];
}

/** Whether a header or URL parameter holds a credential. Taking `production` for one would mask the word in every file. */
function isCredential(name: string, value: string): boolean {
  if (namesCredential(name, value)) return true;
  return /^(?=.*\d)[\w+/=.-]{20,}$/.test(value) && !/(version|beta)$/i.test(name);
}

function secretsInUrl(text: string): string[] {
  if (!URL.canParse(text)) return [];
  const { protocol, username, password, searchParams } = new URL(text);
  // A web address may have a token in the name's place. A database's user is just a name, such as `postgres`.
  const login = password || (/^(postgres|redis)/.test(protocol) ? "" : username);
  const parameters = [...searchParams].flatMap(([name, value]) => (isCredential(name, value) ? [value] : []));
  return login ? [login, percentDecoded(login), ...parameters] : parameters;
}

/** Stricter than for a header, since a program is also given paths, packages and versions. */
function looksRandom(text: string): boolean {
  const runs = /^[\w+/=.-]+$/.test(text) ? (text.match(/[a-z\d]{20,}|[a-f\d-]{36}/gi) ?? []) : [];
  return runs.some((run) => /\d/.test(run) && /[a-z]/i.test(run));
}

/** In a variable, argument or URL of an MCP server, which may itself be JSON, a header or a connection string. */
function secretsInValue(name: string, given: string): string[] {
  const value = given.trim().replace(/^(Bearer|Basic|token) /i, "");
  if (isAbsolute(value) && existsSync(value)) return [];
  const found =
    namesCredential(name, value) || (looksRandom(value) && !/(^|[-_])id$/i.test(name)) ? partsOf(name, value) : [];
  if (/^[{[]/.test(value)) {
    mapLeaves(parsedJson(value), (leaf, keys) => found.push(...secretsInValue(keys.at(-1) ?? "", String(leaf))));
  } else if (/^[\w+:]+:\/\//.test(value)) {
    // Not every database's address parses as a URL, and some hosted servers take their key as a part of the path.
    const password = /:\/\/[^/:@]*:([^/]+)@/.exec(value)?.slice(1) ?? [];
    const [, ...path] = value.replace(/^.*?\/\/|[?#].*/g, "").split("/");
    found.push(...secretsInUrl(value), ...password, ...path.filter(looksRandom));
  } else {
    // A word ends a value in a command line, and a semicolon in a connection string.
    for (const pairs of [/([\w-]{1,64})(?:=|: ?)((?:Bearer |Basic )?[^\s;]+)/g, /(?<=;) ?([\w ]{1,64})=([^;]+)/g]) {
      for (const [, label = "", rest = ""] of value.matchAll(pairs))
        found.push(...secretsInValue(label, rest.replace(/^["']|["']$/g, "")));
    }
  }
  return found;
}

export function secretsInVariables(variables: Readonly<Record<string, string>>): string[] {
  return Object.entries(variables).flatMap(([name, value]) => secretsInValue(name, value));
}

/** Goes by key and not by schema: the token of a feature that we lack is as secret as any, and sits in the same file. */
export function secretsIn(value: unknown): string[] {
  const found: string[] = [];
  let flag = "";
  mapLeaves(value, (leaf, keys) => {
    const text = String(leaf).trim();
    const [key = "", parent = ""] = keys.toReversed();
    if (keys.includes("mcp") || keys.includes("mcp_servers")) {
      const label = key === "args" ? (text.startsWith("-") ? "" : flag) : key;
      flag = key === "args" && /^-[\w-]+$/.test(text) ? text : "";
      if (parent === "env" || key === "args" || key === "url") return found.push(...secretsInValue(label, text));
    }
    const secret = isSecretKey(key) || (parent.endsWith("headers") && isCredential(key, text));
    if (secret && text !== NOT_HERE) found.push(...partsOf(key, text));
    return found.push(...secretsInUrl(text));
  });
  return found;
}
