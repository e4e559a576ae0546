import { hash, randomUUID } from "node:crypto";
import { deflateRawSync, inflateRawSync } from "node:zlib";
import type { Sql } from "./database.ts";
import { isUnstored, type Shelf } from "./memory.ts";

/*
 * All free text lives here, apart from the rows that point to it, and any pointer may dangle.
 *
 * A body is JSON, cut before each chat message in it. Pieces are named by their hash and shared within a
 * conversation, and so are lists of pieces, level by level up to one root. A request that repeats a long history
 * therefore costs its new messages and one short list per level, and still comes back byte for byte.
 *
 * Where nothing may be stored, new bodies go to memory whole. Those that are on disk already are still read.
 */

/** Also matches inside a JSON string, which is how a request sits in its event. Responses' calls have no role. */
const BEFORE_MESSAGE = /(?=\{\\?"(?:role\\?":|type\\?":\\?"(?:function_call|reasoning\\")))/;

/** Streamed responses repeat their envelope for every token. Small pieces are not worth zlib's set-up. */
const COMPRESS_FROM = 8192;

/** Past this, a piece with a picture in it would hold up every chat while it failed to shrink. */
const COMPRESS_BELOW = 262_144;

const MAX_LIST = 32;

export type BodyRef = string;

type Chunk = { id: string } & ({ text: string } | { children: Chunk[] });

const idOf = (text: string): string => hash("sha256", text, "hex").slice(0, 32);

/** A list ends where an id says so, one time in eight, so a change early in a body leaves later lists as they were. */
function grouped(chunks: readonly Chunk[]): Chunk[] {
  const lists: Chunk[][] = [];
  let open: Chunk[] = [];
  for (const chunk of chunks) {
    open.push(chunk);
    if (open.length === MAX_LIST || (open.length > 1 && chunk.id < "2")) {
      lists.push(open);
      open = [];
    }
  }
  if (open.length > 0) lists.push(open);
  // JSON text holds no raw NUL, so a list can never share its id with a piece.
  return lists.map((children) => ({ id: idOf(`\0${children.map(({ id }) => id).join()}`), children }));
}

function treeOf(chunks: readonly Chunk[]): Chunk {
  return chunks.length === 1 && chunks[0] ? chunks[0] : treeOf(grouped(chunks));
}

function encode(chunk: Chunk): [kind: string, data: Uint8Array] {
  if ("children" in chunk) return ["list", Buffer.from(chunk.children.map(({ id }) => id).join())];
  const { length } = chunk.text;
  return length < COMPRESS_FROM || (length >= COMPRESS_BELOW && /"image(_url)?"|"image\/|;base64,/.test(chunk.text))
    ? ["text", Buffer.from(chunk.text)]
    : ["deflate", deflateRawSync(chunk.text)];
}

async function save(sql: Sql, conversation: number, chunk: Chunk): Promise<void> {
  if (await sql.get("SELECT 1 FROM chunks WHERE conversation = ? AND id = ?", conversation, chunk.id)) return;
  await sql.run(
    "INSERT INTO chunks (conversation, id, kind, data) VALUES (?, ?, ?, ?)",
    conversation,
    chunk.id,
    ...encode(chunk),
  );
  if ("children" in chunk) for (const child of chunk.children) await save(sql, conversation, child);
}

async function load(sql: Sql, conversation: number, id: string): Promise<string | undefined> {
  const row = await sql.get<{ kind: string; data: Uint8Array }>(
    "SELECT kind, data FROM chunks WHERE conversation = ? AND id = ?",
    conversation,
    id,
  );
  if (!row) return undefined;
  const text = (row.kind === "deflate" ? inflateRawSync(row.data) : Buffer.from(row.data)).toString();
  if (row.kind !== "list") return text;
  let whole = "";
  for (const child of text.split(",")) {
    const piece = await load(sql, conversation, child);
    if (piece === undefined) return undefined;
    whole += piece;
  }
  return whole;
}

export async function putBody(sql: Sql, conversation: number, body: unknown, shelf: Shelf = "work"): Promise<BodyRef> {
  if (sql.memory) return sql.memory.put(shelf, conversation, JSON.stringify(body));
  const pieces = JSON.stringify(body).split(BEFORE_MESSAGE);
  const root = treeOf(pieces.map((text) => ({ id: idOf(text), text })));
  await save(sql, conversation, root);
  return root.id;
}

/** Undefined if any part of it is gone. */
export async function getBody<Body>(sql: Sql, conversation: number, ref: BodyRef): Promise<Body | undefined> {
  const text = await (isUnstored(ref) ? sql.memory?.get(ref) : load(sql, conversation, ref));
  return text && JSON.parse(typeof text === "string" ? text : Buffer.from(text).toString());
}

/** A file's content. It is shared with nothing, so that it can be dropped once it has been sent. */
export async function putBytes(sql: Sql, conversation: number, bytes: Uint8Array): Promise<BodyRef> {
  if (sql.memory) return sql.memory.put("work", conversation, bytes);
  const id = randomUUID();
  await sql.run("INSERT INTO chunks (conversation, id, kind, data) VALUES (?, ?, 'bytes', ?)", conversation, id, bytes);
  return id;
}

export async function getBytes(sql: Sql, conversation: number, ref: BodyRef): Promise<Uint8Array | undefined> {
  const held = await sql.memory?.get(ref);
  if (held instanceof Uint8Array) return held;
  const row = await sql.get<{ data: Uint8Array }>(
    "SELECT data FROM chunks WHERE conversation = ? AND id = ?",
    conversation,
    ref,
  );
  return row?.data;
}

export async function dropChunk(sql: Sql, conversation: number, ref: BodyRef): Promise<void> {
  await sql.run("DELETE FROM chunks WHERE conversation = ? AND id = ?", conversation, ref);
}

/** The pieces or lists that a list is made of. */
export async function childrenOf(sql: Sql, conversation: number, id: string): Promise<string[]> {
  const row = await sql.get<{ data: Uint8Array }>(
    "SELECT data FROM chunks WHERE conversation = ? AND id = ? AND kind = 'list'",
    ...[conversation, id],
  );
  return row ? Buffer.from(row.data).toString().split(",") : [];
}
