import type { Job } from "../run/jobs.ts";
import type { Turn } from "../run/messages.ts";
import { OPERATOR } from "../run/principal.ts";
import { type Database, insertedId } from "./database.ts";
import { addTurn, type Summary } from "./history.ts";
import { saveJob } from "./jobs.ts";
import { getNote, setNote } from "./notes.ts";
import { saveSummary } from "./summaries.ts";

export interface ImportedSession {
  key: string;
  /** Changes with the files' content. */
  digest: string;
  summary?: Summary;
  turns: Turn[];
}

export class Imports {
  constructor(private readonly database: Database) {}

  /** Its turns get numbers below 0, and so stand before any that ran here. They replace those of an earlier import. */
  session({ key, digest, summary, turns }: ImportedSession): Promise<"taken" | "same" | "late"> {
    return this.database.transact("write", async (sql) => {
      const before = await sql.get<{ key: string; imported_digest: string }>(
        "SELECT key, imported_digest FROM conversations WHERE imported_as = ?",
        key,
      );
      if (before?.imported_digest === digest) return "same";
      const here = before?.key ?? key;
      const summarised =
        "SELECT 1 FROM summaries JOIN conversations ON id = conversation WHERE key = ? AND through > 0";
      if (await sql.get(summarised, here)) return "late";
      const conversation = await insertedId(
        sql,
        `INSERT INTO conversations (key, channel, chat, imported_as, imported_digest) VALUES (?, '', '', ?, ?)
         ON CONFLICT (key) DO UPDATE SET imported_as = excluded.imported_as, imported_digest = excluded.imported_digest`,
        ...[here, key, digest],
      );
      await sql.run("DELETE FROM turns WHERE conversation = ? AND run < 0", conversation);
      await sql.run("DELETE FROM summaries WHERE conversation = ? AND through < 0", conversation);
      for (const [index, turn] of turns.entries())
        await addTurn(sql, conversation, index - turns.length, { by: OPERATOR, turn });
      if (summary) await saveSummary(sql, conversation, -turns.length - 1, summary);
      return "taken";
    });
  }

  /** Resolves with whether it is new. It is taken once only, so that one that was changed or removed here stays so. */
  job(job: Job): Promise<boolean> {
    return this.database.transact("write", async (sql) => {
      if (await getNote(sql, "import", "job", job.id)) return false;
      await saveJob(sql, job);
      await setNote(sql, "import", "job", job.id, String(Date.now()));
      return true;
    });
  }
}
