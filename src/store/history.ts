import { hasImages, type Turn, withoutImages, withoutResults } from "../run/messages.ts";
import type { Principal, Trust } from "../run/principal.ts";
import { getBody, putBody } from "./bodies.ts";
import type { Sql } from "./database.ts";

export interface PastTurn {
  sender: string;
  trust: Trust;
  messages: Turn;
  /** What it counts for against the limit. */
  bytes: number;
}

/** A turn takes a few hundred bytes at the least, so no model's window holds many more. */
const MAX_TURNS = 2000;

/** Each has to be read whole before it can be shrunk. */
const MAX_SHRUNK_TURNS = 20;

/** People ask about a picture in the messages right after it. Later it would only cost tokens. */
const PICTURED_TURNS = 3;

const sizeOf = (turn: Turn): number => Buffer.byteLength(JSON.stringify(turn));

/** History has rows of its own so that deleting a run's events never costs a conversation its memory. */
export async function addTurn(sql: Sql, conversation: number, run: number, by: Principal, turn: Turn): Promise<void> {
  const plain = withoutImages(turn, "it is from an earlier turn");
  await sql.run(
    `INSERT INTO turns (conversation, run, message, sender, trust, bytes, body, pictured)
     VALUES (?, ?, (SELECT message FROM runs WHERE number = ?), ?, ?, ?, ?, ?)`,
    ...[conversation, run, run, by.id, by.trust],
    sizeOf(plain),
    await putBody(sql, conversation, plain),
    hasImages(turn) ? await putBody(sql, conversation, turn) : null,
  );
}

/**
 * The newest turns that fit in `maxBytes`, oldest first. One that does not fit goes without its tool results, so that
 * reading a large file does not wipe out all that came before. The very newest is kept whatever its size.
 */
export async function recentTurns(
  sql: Sql,
  conversation: number,
  maxBytes: number,
  forMessage = Number.MAX_SAFE_INTEGER,
): Promise<PastTurn[]> {
  // A `/clear` divides messages by when they were sent, whenever their turns ran.
  const rows = await sql.all<{ sender: string; trust: Trust; bytes: number; body: string; pictured: string | null }>(
    `SELECT sender, trust, bytes, body, pictured FROM turns WHERE conversation = ?
     AND message >= (SELECT coalesce(max(id), 0) FROM inbox WHERE conversation = ? AND run = 'clear' AND id < ?)
     ORDER BY run DESC LIMIT ?`,
    ...[conversation, conversation, forMessage, MAX_TURNS],
  );
  const turns: PastTurn[] = [];
  let room = maxBytes;
  let shrunk = 0;
  for (const { sender, trust, bytes, body, pictured } of rows) {
    const fits = bytes <= room;
    if (!fits && ++shrunk > MAX_SHRUNK_TURNS) break;
    const whole = await getBody<Turn>(sql, conversation, (fits && turns.length < PICTURED_TURNS && pictured) || body);
    if (!whole) continue;
    const messages = fits ? whole : withoutResults(whole);
    const size = fits ? bytes : sizeOf(messages);
    room -= size;
    if (room < 0 && turns.length > 0) break;
    turns.push({ sender, trust, messages, bytes: size });
  }
  return turns.reverse();
}
