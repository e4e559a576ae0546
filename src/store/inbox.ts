import type { Address, Principal, Trust } from "../run/principal.ts";
import { getBody, putBody } from "./bodies.ts";
import { type Database, insertedId, type Sql } from "./database.ts";

export interface InboxText {
  text: string;
  senderName: string;
}

export interface InboxMessage {
  messageId: string;
  receivedAt: number;
  principal: Principal;
  replyTo: Address;
  body?: InboxText;
}

export interface Arrival extends Required<InboxMessage> {
  conversationKey: string;
  /** Message ids are unique only within one bot's view of one chat. */
  bot: string;
}

export interface WaitingMessage extends InboxMessage {
  id: number;
}

export class Inbox {
  constructor(private readonly database: Database) {}

  /** Resolves with the conversation once the message is on disk. One that is already there is not added again. */
  accept({ conversationKey, bot, messageId, receivedAt, principal, replyTo, body }: Arrival): Promise<number> {
    const { channel, chat } = replyTo;
    return this.database.transact("flush", async (sql) => {
      const seen = await sql.get<{ conversation: number }>(
        "SELECT conversation FROM inbox WHERE bot = ? AND chat = ? AND message_id = ?",
        bot,
        chat,
        messageId,
      );
      if (seen) return seen.conversation;
      const conversation = await insertedId(
        sql,
        "INSERT INTO conversations (key, channel, chat) VALUES (?, ?, ?) ON CONFLICT (key) DO UPDATE SET channel = excluded.channel",
        conversationKey,
        channel,
        chat,
      );
      await sql.run(
        `INSERT INTO inbox (conversation, bot, chat, message_id, received_at, sender, trust, address, body)
         VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`,
        ...[conversation, bot, chat, messageId, receivedAt, principal.id, principal.trust],
        JSON.stringify(replyTo),
        await putBody(sql, conversation, body),
      );
      return conversation;
    });
  }
}

interface Row {
  id: number;
  message_id: string;
  received_at: number;
  sender: string;
  trust: Trust;
  address: string;
  body: string;
}

export async function oldestWaiting(sql: Sql, conversation: number): Promise<WaitingMessage | undefined> {
  const row = await sql.get<Row>(
    `SELECT id, message_id, received_at, sender, trust, address, body FROM inbox
     WHERE conversation = ? AND run IS NULL ORDER BY id LIMIT 1`,
    conversation,
  );
  return (
    row && {
      id: row.id,
      messageId: row.message_id,
      receivedAt: row.received_at,
      principal: { id: row.sender, trust: row.trust },
      replyTo: JSON.parse(row.address),
      body: await getBody<InboxText>(sql, conversation, row.body),
    }
  );
}
