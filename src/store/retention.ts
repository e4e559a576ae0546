import { sweepBodies } from "./bodies.ts";
import type { Database } from "./database.ts";

const OLD_RUNS = "FROM runs WHERE conversation = ? AND ended_at < ?";

/** Every reference that must not come to dangle. Each takes the conversation. */
const KEPT = [
  "SELECT body AS ref FROM events WHERE run IN (SELECT number FROM runs WHERE conversation = ?)",
  "SELECT body AS ref FROM turns WHERE conversation = ?",
  "SELECT pictured AS ref FROM turns WHERE conversation = ?",
  "SELECT body AS ref FROM summaries WHERE conversation = ?",
  "SELECT title AS ref FROM tasks WHERE conversation = ?",
  "SELECT result AS ref FROM tasks WHERE conversation = ?",
  "SELECT body AS ref FROM inbox WHERE conversation = ? AND run IS NULL",
  "SELECT file AS ref FROM outbox WHERE conversation = ? AND status = 'pending'",
  // A request for approval is read again when its verdict is added.
  "SELECT body AS ref FROM outbox WHERE conversation = ? AND (status = 'pending' OR run IN (SELECT id FROM runs))",
];

/** Deletes traces. History, and all that is still to be done or sent, stays. */
export class Retention {
  constructor(private readonly database: Database) {}

  /** The conversations with runs that ended before `time`. */
  overdue(time: number): Promise<number[]> {
    return this.database.transact("read", async (sql) => {
      const rows = await sql.all<{ conversation: number }>(
        "SELECT DISTINCT conversation FROM runs WHERE ended_at < ?",
        time,
      );
      return rows.map(({ conversation }) => conversation);
    });
  }

  /** Resolves with the number of runs that it deleted. */
  expire(conversation: number, time: number): Promise<number> {
    return this.database.transact("write", async (sql) => {
      for (const [table, key] of [
        ["events", "number"],
        ["approvals", "number"],
        ["progress_messages", "id"],
      ])
        await sql.run(`DELETE FROM ${table} WHERE run IN (SELECT ${key} ${OLD_RUNS})`, conversation, time);
      const runs = await sql.run(`DELETE ${OLD_RUNS}`, conversation, time);
      await sql.run(
        "DELETE FROM tasks WHERE conversation = ? AND ended_at < ? AND run NOT IN (SELECT id FROM runs WHERE conversation = ?)",
        ...[conversation, time, conversation],
      );
      const roots: (string | null)[][] = [];
      for (const query of KEPT)
        roots.push((await sql.all<{ ref: string | null }>(query, conversation)).map(({ ref }) => ref));
      await sweepBodies(
        sql,
        conversation,
        roots.flat().filter((ref) => ref !== null),
      );
      return runs;
    });
  }
}
