import type { RunStarted, Signal } from "../run/events.ts";
import { type Address, type Principal, samePlace } from "../run/principal.ts";
import type { Sql } from "./database.ts";

export interface PendingSignal {
  id: number;
  signal: Signal;
}

export interface OpenRun extends Pick<RunStarted, "principal" | "replyTo" | "trigger"> {
  number: number;
  conversation: number;
}

/** By its conversation's number, or by its own id. */
export async function openRun(sql: Sql, of: number | string): Promise<OpenRun | undefined> {
  const row = await sql.get<{ number: number; conversation: number; skeleton: string }>(
    `SELECT number, conversation, skeleton FROM runs JOIN events ON events.run = runs.number AND position = 0
     WHERE ended_at IS NULL AND ${typeof of === "number" ? "conversation" : "runs.id"} = ?`,
    of,
  );
  if (!row) return undefined;
  const { principal, replyTo, trigger }: RunStarted = JSON.parse(row.skeleton);
  return { number: row.number, conversation: row.conversation, principal, replyTo, trigger };
}

export async function addSignal(sql: Sql, run: number, signal: Signal): Promise<void> {
  await sql.run("INSERT INTO signals (run, signal) VALUES (?, ?)", run, JSON.stringify(signal));
}

export async function pendingSignals(sql: Sql, run: number): Promise<PendingSignal[]> {
  const rows = await sql.all<{ id: number; signal: string }>(
    "SELECT id, signal FROM signals WHERE run = ? ORDER BY id",
    run,
  );
  return rows.map(({ id, signal }) => ({ id, signal: JSON.parse(signal) }));
}

export type StopResult = { result: "stopped"; run: OpenRun } | { result: "idle" | "forbidden" };

/** A member may stop any run of their channel, and a guest only their own. */
export async function requestStop(sql: Sql, of: number | string, by: Principal, channel: string): Promise<StopResult> {
  const run = await openRun(sql, of);
  if (run?.replyTo.channel !== channel) return { result: "idle" };
  if (by.trust !== "member" && by.id !== run.principal.id) return { result: "forbidden" };
  await addSignal(sql, run.number, { kind: "stop" });
  return { result: "stopped", run };
}

/** The open runs that answer to one chat or thread, whatever conversations they are in. */
export async function runsAt(sql: Sql, place: Address): Promise<OpenRun[]> {
  const rows = await sql.all<{ id: number }>(
    `SELECT conversations.id FROM runs JOIN conversations ON conversations.id = conversation
     WHERE ended_at IS NULL AND channel = ? AND chat = ?`,
    ...[place.channel, place.chat],
  );
  const runs: OpenRun[] = [];
  for (const { id } of rows) {
    const run = await openRun(sql, id);
    if (run && samePlace(run.replyTo, place)) runs.push(run);
  }
  return runs;
}
