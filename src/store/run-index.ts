import type { RunStatus } from "../run/events.ts";
import { modeOf, promptVersionOf, type Recorded } from "../run/record.ts";
import type { Sql } from "./database.ts";

/* A run's row repeats what lists filter by. Its events stay the truth. */

export async function addRun(
  sql: Sql,
  id: string,
  conversation: number,
  start: Recorded<"run.started">,
  message = 0,
): Promise<number | undefined> {
  const { at, trigger, agentId, replyTo, principal, source } = start;
  const mode = modeOf(start);
  // It is a hash of the instructions, against which a guess at them could be checked.
  const version = sql.memory ? undefined : promptVersionOf(start);
  const row = await sql.get<{ number: number }>(
    `INSERT INTO runs (id, conversation, status, started_at, message, mode, cause, agent_id, reply_channel, reply_chat, principal, source, prompt_version, imported_at)
     VALUES (?, ?, 'running', ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING number`,
    ...[id, conversation, at, message, mode, trigger.kind, agentId, replyTo.channel, replyTo.chat, principal.id],
    ...[source?.run ?? null, version ?? null, mode === "imported" ? Date.now() : null],
  );
  return row?.number;
}

export function statusAfter(event: Recorded): RunStatus {
  if (event.type === "run.ended") return event.status;
  if (event.type === "task.started" && !event.background) return "waiting";
  return event.type === "run.waiting" || event.type === "approval.requested" ? "waiting" : "running";
}

/** Resolves with its number, if it is open in that conversation. */
export async function advanceRun(
  sql: Sql,
  id: string,
  conversation: number,
  event: Recorded,
): Promise<number | undefined> {
  const row = await sql.get<{ number: number }>(
    "UPDATE runs SET status = ?, ended_at = ? WHERE id = ? AND conversation = ? AND ended_at IS NULL RETURNING number",
    ...[statusAfter(event), event.type === "run.ended" ? event.at : null, id, conversation],
  );
  return row?.number;
}

/** Fills the columns that format 4 added. */
export async function indexOlderRuns(sql: Sql): Promise<void> {
  const next = "SELECT run, skeleton FROM events WHERE run > ? AND position = 0 ORDER BY run LIMIT 1";
  type Row = { run: number; skeleton: string };
  for (let row = await sql.get<Row>(next, 0); row; row = await sql.get<Row>(next, row.run)) {
    const { trigger, agentId, replyTo, principal, source }: Recorded<"run.started"> = JSON.parse(row.skeleton);
    await sql.run(
      "UPDATE runs SET cause = ?, agent_id = ?, reply_channel = ?, reply_chat = ?, principal = ?, source = ? WHERE number = ?",
      ...[trigger.kind, agentId, replyTo.channel, replyTo.chat, principal.id, source?.run ?? null, row.run],
    );
  }
}
