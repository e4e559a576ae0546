import type { Job } from "../run/jobs.ts";
import type { Turn } from "../run/messages.ts";
import { OPERATOR } from "../run/principal.ts";
import type { Database, Sql } from "./database.ts";
import { insertedId } from "./database.ts";
import { addTurn, type Summary } from "./history.ts";
import { saveJob } from "./jobs.ts";
import { getNote, setNote } from "./notes.ts";
import { saveSummary } from "./summaries.ts";

export interface ImportedSession {
  key: string;
  summary?: Summary;
  turns: Turn[];
}

/** Each resolves with whether the thing was new. What was taken over once stays as it has become here. */
export class Imports {
  constructor(private readonly database: Database) {}

  /** Its turns get numbers below 0, and so stand before any that ran here. */
  session({ key, summary, turns }: ImportedSession): Promise<boolean> {
    return this.#once("session", key, async (sql) => {
      const conversation = await insertedId(
        sql,
        "INSERT INTO conversations (key, channel, chat) VALUES (?, '', '') ON CONFLICT (key) DO UPDATE SET key = excluded.key",
        key,
      );
      for (const [index, turn] of turns.entries())
        await addTurn(sql, conversation, index - turns.length, { by: OPERATOR, turn });
      if (summary) await saveSummary(sql, conversation, -turns.length - 1, summary);
    });
  }

  job(job: Job): Promise<boolean> {
    return this.#once("job", job.id, (sql) => saveJob(sql, job));
  }

  #once(kind: string, name: string, work: (sql: Sql) => Promise<void>): Promise<boolean> {
    return this.database.transact("write", async (sql) => {
      if (await getNote(sql, "import", kind, name)) return false;
      await work(sql);
      await setNote(sql, "import", kind, name, String(Date.now()));
      return true;
    });
  }
}
