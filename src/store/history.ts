import { type Turn, withoutResults } from "../run/messages.ts";
import type { Principal, Trust } from "../run/principal.ts";
import { getBody, putBody } from "./bodies.ts";
import type { Sql } from "./database.ts";

export interface PastTurn {
  trust: Trust;
  messages: Turn;
}

/** A turn takes a few hundred bytes at the least, so no model's window holds many more. */
const MAX_TURNS = 2000;

/** Each has to be read whole before it can be shrunk. */
const MAX_SHRUNK_TURNS = 20;

const sizeOf = (turn: Turn): number => Buffer.byteLength(JSON.stringify(turn));

/** History has rows of its own so that deleting a run's events never costs a conversation its memory. */
export async function addTurn(sql: Sql, conversation: number, run: number, by: Principal, turn: Turn): Promise<void> {
  await sql.run(
    "INSERT INTO turns (conversation, run, sender, trust, bytes, body) VALUES (?, ?, ?, ?, ?, ?)",
    ...[conversation, run, by.id, by.trust],
    sizeOf(turn),
    await putBody(sql, conversation, turn),
  );
}

/**
 * The newest turns that fit in `maxBytes`, oldest first. One that does not fit goes without its tool results, so that
 * reading a large file does not wipe out all that came before. The very newest is kept whatever its size.
 */
export async function recentTurns(sql: Sql, conversation: number, maxBytes: number): Promise<PastTurn[]> {
  const rows = await sql.all<{ trust: Trust; bytes: number; body: string }>(
    "SELECT trust, bytes, body FROM turns WHERE conversation = ? ORDER BY run DESC LIMIT ?",
    conversation,
    MAX_TURNS,
  );
  const turns: PastTurn[] = [];
  let room = maxBytes;
  let shrunk = 0;
  for (const { trust, bytes, body } of rows) {
    const fits = bytes <= room;
    if (!fits && ++shrunk > MAX_SHRUNK_TURNS) break;
    const whole = await getBody<Turn>(sql, conversation, body);
    if (!whole) continue;
    const messages = fits ? whole : withoutResults(whole);
    room -= fits ? bytes : sizeOf(messages);
    if (room < 0 && turns.length > 0) break;
    turns.push({ trust, messages });
  }
  return turns.reverse();
}
