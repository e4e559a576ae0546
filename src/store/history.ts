import type { Revealed } from "../run/events.ts";
import { hasImages, sizeOf, type Turn, withoutImages, withoutResults } from "../run/messages.ts";
import type { Principal, Trust } from "../run/principal.ts";
import { getBody, putBody } from "./bodies.ts";
import type { Sql } from "./database.ts";
import { isUnstored } from "./memory.ts";

export interface PastTurn {
  sender: string;
  trust: Trust;
  messages: Turn;
  /** What it counts for against the limit. */
  bytes: number;
}

export interface Summary {
  text: string;
  /** The guests whose words went into it. */
  guests: string[];
}

export interface History {
  summary?: Summary;
  turns: PastTurn[];
  /** There is more before `turns`. */
  abridged: boolean;
  /** As the last turn left it. */
  revealed: Revealed;
}

export interface Remembered {
  by: Principal;
  turn: Turn;
  revealed?: Revealed;
}

export interface TurnRow {
  run: number;
  sender: string;
  trust: Trust;
  bytes: number;
  body: string;
  pictured: string | null;
  revealed: string | null;
}

/** A turn takes a few hundred bytes at the least, so no model's window holds many more. */
const MAX_TURNS = 2000;

/** Each has to be read whole before it can be shrunk. */
const MAX_SHRUNK_TURNS = 20;

/** People ask about a picture in the messages right after it. Later it would only cost tokens. */
const PICTURED_TURNS = 3;

/** History has rows of its own so that deleting a run's events never costs a conversation its memory. */
export async function addTurn(
  sql: Sql,
  conversation: number,
  run: number,
  { by, turn, revealed }: Remembered,
): Promise<void> {
  const plain = withoutImages(turn, "it is from an earlier turn");
  await sql.run(
    `INSERT INTO turns (conversation, run, message, sender, trust, revealed, bytes, body, pictured)
     VALUES (?, ?, coalesce((SELECT message FROM runs WHERE number = ?), 0), ?, ?, ?, ?, ?, ?)`,
    ...[conversation, run, run, by.id, by.trust, revealed ? JSON.stringify(revealed) : null],
    sizeOf(plain),
    await putBody(sql, conversation, plain, "history"),
    hasImages(turn) ? await putBody(sql, conversation, turn, "pictures") : null,
  );
}

/** With no `turn`, it is removed. */
export async function replaceTurn(sql: Sql, conversation: number, run: number, turn?: Turn): Promise<void> {
  const where = "WHERE conversation = ? AND run = ?";
  if (!turn) await sql.run(`DELETE FROM turns ${where}`, conversation, run);
  else
    await sql.run(
      `UPDATE turns SET bytes = ?, body = ?, pictured = NULL, suspect = 0 ${where}`,
      ...[sizeOf(turn), await putBody(sql, conversation, turn, "history"), conversation, run],
    );
}

/** The summary, and the turns after it, newest first. A `/clear` divides messages by when they were sent, whenever their turns ran. */
export async function sinceClear(
  sql: Sql,
  conversation: number,
  forMessage = Number.MAX_SAFE_INTEGER,
): Promise<{ summary?: Summary; rows: TurnRow[] }> {
  const line = await sql.get<{ id: number | null }>(
    "SELECT max(id) AS id FROM inbox WHERE conversation = ? AND run = 'clear' AND id < ?",
    ...[conversation, forMessage],
  );
  const stored = await sql.get<{ through: number; guests: string; body: string }>(
    "SELECT through, guests, body FROM summaries WHERE conversation = ? AND message >= ?",
    ...[conversation, line?.id ?? 0],
  );
  const text = stored && (await getBody<string>(sql, conversation, stored.body));
  const rows = await sql.all<TurnRow>(
    `SELECT run, sender, trust, bytes, body, pictured, revealed FROM turns
     WHERE conversation = ? AND message >= ? AND run > ? AND suspect = 0 ORDER BY run DESC LIMIT ?`,
    ...[conversation, line?.id ?? 0, text ? stored.through : Number.MIN_SAFE_INTEGER, MAX_TURNS],
  );
  const present = await sql.memory?.present(rows.map(({ body }) => body));
  return {
    summary: text ? { text, guests: JSON.parse(stored.guests) } : undefined,
    rows: rows.filter(({ body }) => !isUnstored(body) || present?.has(body)),
  };
}

/**
 * The newest turns that fit in `maxBytes`, oldest first. One that does not fit goes without its tool results, so that
 * reading a large file does not wipe out all that came before. The very newest is kept whatever its size.
 */
export async function historyOf(
  sql: Sql,
  conversation: number,
  maxBytes: number,
  forMessage?: number,
): Promise<History> {
  const { summary, rows } = await sinceClear(sql, conversation, forMessage);
  const turns: PastTurn[] = [];
  let room = maxBytes - Buffer.byteLength(summary?.text ?? "");
  let shrunk = 0;
  for (const { sender, trust, bytes, body, pictured } of rows) {
    const fits = bytes <= room;
    if (!fits && ++shrunk > MAX_SHRUNK_TURNS) break;
    const shown = fits && turns.length < PICTURED_TURNS && pictured;
    const whole =
      (shown && (await getBody<Turn>(sql, conversation, shown))) || (await getBody<Turn>(sql, conversation, body));
    if (!whole) continue;
    const messages = fits ? whole : withoutResults(whole);
    const size = fits ? bytes : sizeOf(messages);
    room -= size;
    if (room < 0 && turns.length > 0) break;
    turns.push({ sender, trust, messages, bytes: size });
  }
  const abridged = summary !== undefined || shrunk > 0;
  return { summary, turns: turns.reverse(), abridged, revealed: JSON.parse(rows[0]?.revealed ?? "{}") };
}
