import type { Scope } from "./conversations.ts";
import type { Database } from "./database.ts";

/** A chat message that shows a stretch of a run's notices. Its text is not stored: the run's events give it. */
export interface ProgressMessage {
  messageId: string;
  firstNotice: number;
  notices: number;
  possibleRepeat: boolean;
  /** A placeholder or a draft holds the place of the notice that comes next, and may turn into it. */
  beganAs: "notice" | "placeholder" | "draft";
}

export class ProgressMessages {
  constructor(private readonly database: Database) {}

  async add(
    run: string,
    channel: string,
    { messageId, firstNotice, notices, possibleRepeat, beganAs }: ProgressMessage,
  ): Promise<void> {
    await this.database.transact("write beside", (sql) =>
      sql.run(
        `INSERT INTO progress_messages (run, message_id, channel, first_notice, notices, possible_repeat, began_as)
         VALUES (?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING`,
        ...[run, messageId, channel, firstNotice, notices, Number(possibleRepeat), beganAs],
      ),
    );
  }

  of(run: string): Promise<ProgressMessage[]> {
    return this.database.transact("read", async (sql) => {
      const rows = await sql.all<{
        message_id: string;
        first_notice: number;
        notices: number;
        possible_repeat: number;
        began_as: ProgressMessage["beganAs"];
      }>(
        "SELECT message_id, first_notice, notices, possible_repeat, began_as FROM progress_messages WHERE run = ? ORDER BY first_notice",
        run,
      );
      return rows.map((row) => ({
        messageId: row.message_id,
        firstNotice: row.first_notice,
        notices: row.notices,
        possibleRepeat: row.possible_repeat === 1,
        beganAs: row.began_as,
      }));
    });
  }

  async remove(run: string, messageId: string): Promise<void> {
    await this.database.transact("write beside", (sql) =>
      sql.run("DELETE FROM progress_messages WHERE run = ? AND message_id = ?", run, messageId),
    );
  }

  /** The run has ended and its messages show their last text. */
  async close(run: string): Promise<void> {
    await this.database.transact("write beside", (sql) =>
      sql.run("UPDATE progress_messages SET closed = 1 WHERE run = ?", run),
    );
  }

  /** Runs that ended with a message left open. */
  unclosedRuns({ channel, chat }: Scope): Promise<string[]> {
    return this.database.transact("read", async (sql) => {
      const rows = await sql.all<{ run: string }>(
        `SELECT DISTINCT run FROM progress_messages JOIN runs ON runs.id = run JOIN conversations ON conversations.id = conversation
         WHERE progress_messages.channel = ? AND closed = 0 AND ended_at IS NOT NULL AND chat = coalesce(?, chat)`,
        channel,
        chat ?? null,
      );
      return rows.map(({ run }) => run);
    });
  }
}
