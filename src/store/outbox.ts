import type { Address } from "../run/principal.ts";
import { getBody, putBody } from "./bodies.ts";
import type { Scope } from "./conversations.ts";
import { type Database, insertedId, type Sql } from "./database.ts";

export interface NewOutboxEntry {
  kind: "answer";
  to: Address;
  text: string;
}

export interface OutboxEntry {
  id: number;
  run: string;
  kind: NewOutboxEntry["kind"];
  to: Address;
}

/** `sending` is recorded before a send. Found later, it means that the person may or may not have the part. */
export type PartStatus = "sending" | "refused" | "sent";

export interface Undelivered {
  /** Undefined if it is no longer stored. */
  text?: string;
  parts: Map<number, PartStatus>;
}

export async function enqueue(
  sql: Sql,
  conversation: number,
  run: string,
  entry: NewOutboxEntry,
): Promise<OutboxEntry> {
  const { kind, to, text } = entry;
  const id = await insertedId(
    sql,
    "INSERT INTO outbox (conversation, run, kind, channel, address, body, status, created_at) VALUES (?, ?, ?, ?, ?, ?, 'pending', ?)",
    ...[conversation, run, kind, to.channel, JSON.stringify(to)],
    await putBody(sql, conversation, text),
    Date.now(),
  );
  return { id, run, kind, to };
}

export class Outbox {
  constructor(private readonly database: Database) {}

  pending({ channel, chat }: Scope): Promise<OutboxEntry[]> {
    return this.database.transact("read", async (sql) => {
      const rows = await sql.all<Omit<OutboxEntry, "to"> & { address: string }>(
        `SELECT outbox.id, run, kind, address FROM outbox JOIN conversations ON conversations.id = conversation
         WHERE outbox.channel = ? AND status = 'pending' AND chat = coalesce(?, chat) ORDER BY outbox.id`,
        channel,
        chat ?? null,
      );
      return rows.map(({ address, ...entry }) => ({ ...entry, to: JSON.parse(address) }));
    });
  }

  /** Undefined once the entry is settled, so hearing of one twice sends it once. */
  undelivered(id: number): Promise<Undelivered | undefined> {
    return this.database.transact("read", async (sql) => {
      const row = await sql.get<{ conversation: number; body: string }>(
        "SELECT conversation, body FROM outbox WHERE id = ? AND status = 'pending'",
        id,
      );
      if (!row) return undefined;
      const parts = await sql.all<{ part: number; status: PartStatus }>(
        "SELECT part, status FROM outbox_parts WHERE outbox = ?",
        id,
      );
      return {
        text: await getBody<string>(sql, row.conversation, row.body),
        parts: new Map(parts.map(({ part, status }) => [part, status])),
      };
    });
  }

  async markPart(id: number, part: number, status: PartStatus, messageId?: string): Promise<void> {
    await this.database.transact(status === "sending" ? "flush" : "write", (sql) =>
      sql.run(
        `INSERT INTO outbox_parts (outbox, part, status, message_id) VALUES (?, ?, ?, ?)
         ON CONFLICT (outbox, part) DO UPDATE SET status = excluded.status, message_id = excluded.message_id`,
        ...[id, part, status, messageId ?? null],
      ),
    );
  }

  /** With an error, the platform has refused the entry for good. */
  async settle(id: number, error?: string): Promise<void> {
    await this.database.transact("write", (sql) =>
      sql.run(
        "UPDATE outbox SET status = ?, settled_at = ?, error = ? WHERE id = ?",
        ...[error ? "failed" : "sent", Date.now(), error ?? null, id],
      ),
    );
  }
}
