import type { Turn } from "../run/messages.ts";
import type { Principal, Trust } from "../run/principal.ts";
import { getBody, putBody } from "./bodies.ts";
import type { Sql } from "./database.ts";

export interface PastTurn {
  trust: Trust;
  messages: Turn;
}

/** A turn takes a few hundred bytes at the least, so no model's window holds many more. */
const MAX_TURNS = 2000;

/** History has rows of its own so that deleting a run's events never costs a conversation its memory. */
export async function addTurn(sql: Sql, conversation: number, run: number, by: Principal, turn: Turn): Promise<void> {
  await sql.run(
    "INSERT INTO turns (conversation, run, sender, trust, bytes, body) VALUES (?, ?, ?, ?, ?, ?)",
    ...[conversation, run, by.id, by.trust],
    Buffer.byteLength(JSON.stringify(turn)),
    await putBody(sql, conversation, turn),
  );
}

/** The newest turns that fit in `maxBytes`, oldest first. The very newest is kept whatever its size. */
export async function recentTurns(sql: Sql, conversation: number, maxBytes: number): Promise<PastTurn[]> {
  const rows = await sql.all<{ trust: Trust; bytes: number; body: string }>(
    "SELECT trust, bytes, body FROM turns WHERE conversation = ? ORDER BY run DESC LIMIT ?",
    conversation,
    MAX_TURNS,
  );
  const turns: PastTurn[] = [];
  let room = maxBytes;
  for (const { trust, bytes, body } of rows) {
    room -= bytes;
    if (room < 0 && turns.length > 0) break;
    const messages = await getBody<Turn>(sql, conversation, body);
    if (messages) turns.push({ trust, messages });
  }
  return turns.reverse();
}
