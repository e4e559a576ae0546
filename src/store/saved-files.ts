import type { EventOf } from "../run/events.ts";
import type { Sql } from "./database.ts";

/** Whose uploads and MCP results lie where. The rows outlast the traces, as the files do. */
export async function noteSaved(
  sql: Sql,
  run: number,
  { body, replayed }: EventOf<"file.received" | "tool.finished">,
): Promise<void> {
  if (replayed) return;
  for (const { root, path } of body.saved ?? []) {
    await sql.run(
      `INSERT INTO saved_files (root, path, channel, chat, sender)
       SELECT ?, ?, reply_channel, reply_chat, principal FROM runs WHERE number = ?
       ON CONFLICT (root, path) DO UPDATE SET channel = excluded.channel, chat = excluded.chat, sender = excluded.sender`,
      ...[root, path, run],
    );
  }
}
