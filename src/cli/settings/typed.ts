import type { Format } from "../../config/formats.ts";
import { isReference, NOT_HERE } from "../../config/secrets.ts";
import { Refusal } from "../../debug/refusal.ts";
import { MASK } from "../../text/mask.ts";

/** Checks what was typed into a form. The error never repeats it, since it may be a key. */
export function typed<Value>(what: string, given: string, format: Format<Value>): Value {
  // The loader would put a file's content in its place, to be sent to an address from the same form.
  if (isReference(given))
    throw new Refusal("invalid", `${what} cannot be a file:// or enc:// reference here. Give the value itself.`);
  if (given.includes(MASK) || given === NOT_HERE)
    throw new Refusal("invalid", `${what} holds a placeholder for a secret. Give the value itself.`);
  // A URL parses with line breaks in it, which would then be saved.
  const value = /\p{Cc}/u.test(given) || !given.isWellFormed() ? undefined : format.read(given, false);
  if (value === undefined) throw new Refusal("invalid", `${what} must be ${format.allowed}.`);
  return value;
}

export function hasLogin(address: string): boolean {
  const { username, password } = new URL(address);
  return Boolean(username || password);
}

export function withoutLogin(address: string): string {
  if (!URL.canParse(address)) return "";
  if (!hasLogin(address)) return address;
  return Object.assign(new URL(address), { username: "", password: "" }).href.replace(/\/$/, "");
}
