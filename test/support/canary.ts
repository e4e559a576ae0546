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

export function tablesOf(site) {
  const query = site.database
    ? "SELECT tablename AS name FROM pg_tables WHERE schemaname = 'public' AND tablename NOT IN ('processes', 'holds')"
    : "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%'";
  return site.query(`${query} ORDER BY name`).map(({ name }) => name);
}

/** Of a store that is not among the home's files. */
function tablesWith(site, text) {
  if (!site.database) return [];
  const search = (name) => {
    const row = name === "chunks" ? "encode(data, 'escape')" : "whole::text";
    return `SELECT DISTINCT '${name}' AS name FROM ${name} AS whole WHERE strpos(${row}, $$${text}$$) > 0`;
  };
  site.tables ??= tablesOf(site);
  return site.query(site.tables.map(search).join(" UNION ")).map(({ name }) => name);
}

/** The same for a home and its store, where large bodies are compressed. */
export function placesOf(site, text) {
  const packed = site.query("SELECT data FROM chunks WHERE kind = 'deflate'");
  const inside = packed.some(({ data }) => inflateRawSync(data).includes(text));
  return [...filesWith(site.home, text), ...tablesWith(site, text), ...(inside ? ["a compressed body"] : [])];
}

/** Waits for all that a message sets going, and resolves with the last request of that. */
export async function turn(chat, text, options) {
  const before = chat.model.requests.length;
  chat.say(text, options);
  await eventually(() => expect(chat.model.requests.length).toBeGreaterThan(before));
  await chat.settled();
  return chat.model.requests.at(-1).body;
}
