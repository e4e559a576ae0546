import { type Turn, taintsOf } from "../run/messages.ts";
import { getBody, putBody } from "./bodies.ts";
import type { Database, Sql } from "./database.ts";
import { type Summary, sinceClear } from "./history.ts";

/** The oldest turns that no summary covers yet. */
export interface Backlog extends Pick<Summary, "guests"> {
  earlier?: string;
  transcripts: string[];
  /** The number of the last one's run. */
  through: number;
}

export interface Cut {
  keptMessages: number;
  maxLength: number;
  transcriptOf(turn: Turn): string;
}

/** Stands for guests whose words came by another way than a message of their own. */
const SOME_GUEST = "*";

export async function saveSummary(
  sql: Sql,
  conversation: number,
  through: number,
  { text, guests }: Summary,
): Promise<void> {
  await sql.run(
    `INSERT INTO summaries (conversation, through, message, guests, body)
     VALUES (?, ?, coalesce((SELECT message FROM turns WHERE conversation = ? AND run = ?), 0), ?, ?)
     ON CONFLICT (conversation) DO UPDATE
     SET through = excluded.through, message = excluded.message, guests = excluded.guests, body = excluded.body
     WHERE summaries.through < excluded.through`,
    ...[conversation, through, conversation, through, JSON.stringify(guests)],
    await putBody(sql, conversation, text, "history"),
  );
}

export class Summaries {
  constructor(private readonly database: Database) {}

  backlog(conversation: number, { keptMessages, maxLength, transcriptOf }: Cut): Promise<Backlog | undefined> {
    return this.database.transact("read", async (sql) => {
      const { summary, rows } = await sinceClear(sql, conversation);
      const read = async (ref: string): Promise<Turn> => (await getBody<Turn>(sql, conversation, ref)) ?? [];
      for (let kept = 0; kept < keptMessages && rows[0]; rows.shift()) kept += (await read(rows[0].body)).length;

      const guests = new Set(summary?.guests);
      const transcripts: string[] = [];
      let room = maxLength;
      let through: number | undefined;
      for (const { run, sender, trust, body } of rows.reverse()) {
        const turn = await read(body);
        const transcript = transcriptOf(turn);
        room -= Buffer.byteLength(transcript);
        if (room < 0 && through !== undefined) break;
        transcripts.push(transcript);
        through = run;
        if (trust === "guest") guests.add(sender);
        else if (taintsOf(turn).includes("guest")) guests.add(SOME_GUEST);
      }
      return through === undefined ? undefined : { earlier: summary?.text, transcripts, through, guests: [...guests] };
    });
  }

  /** Whether the newest run of the conversation that writes summaries failed after `since`. */
  failedSince(key: string, since: number): Promise<boolean> {
    return this.database.transact("read", async (sql) => {
      const last = await sql.get<{ status: string; ended_at: number | null }>(
        "SELECT status, ended_at FROM runs WHERE conversation = (SELECT id FROM conversations WHERE key = ?) ORDER BY number DESC LIMIT 1",
        key,
      );
      return last?.status === "failed" && (last.ended_at ?? 0) > since;
    });
  }
}
