import type { Env } from "../config/secrets.ts";

/** A list of what to pass on, since no list of what to hold back could know every name that a key goes by. */
const INHERITED = /^(PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|LANG|LANGUAGE|LC_[A-Z]+)$/;

/** What a program that the gateway starts gets of its environment. */
export function inheritedFrom(env: Env): Record<string, string> {
  return Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (value && INHERITED.test(name) ? [[name, value]] : [])),
  );
}
