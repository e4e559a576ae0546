import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { inflateRawSync } from "node:zlib";
import { expect } from "vitest";
import { eventually } from "./http.ts";

/** Options for `spawn`. */
export const UNSTORED = { env: { PERSIST_PROMPT_BODIES: "false" } };

/** The files under `folder` that have `text` in their name or in any byte. */
export function filesWith(folder, text) {
  return readdirSync(folder, { recursive: true })
    .map((name) => join(folder, name))
    .filter((path) => path.includes(text) || (statSync(path).isFile() && readFileSync(path).includes(text)))
    .map((path) => relative(folder, path));
}

/** The same for a home, where large bodies are compressed. */
export function placesOf(site, text) {
  const packed = site.query("SELECT data FROM chunks WHERE kind = 'deflate'");
  const inside = packed.some(({ data }) => inflateRawSync(data).includes(text));
  return [...filesWith(site.home, text), ...(inside ? ["a compressed body"] : [])];
}

/** Waits for all that a message sets going, and resolves with the last request of that. */
export async function turn(chat, text, options) {
  const before = chat.model.requests.length;
  chat.say(text, options);
  await eventually(() => expect(chat.model.requests.length).toBeGreaterThan(before));
  await chat.settled();
  return chat.model.requests.at(-1).body;
}
