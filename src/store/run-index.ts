import type { RunStatus } from "../run/events.ts";
import { textOf } from "../run/messages.ts";
import { modeOf, promptVersionOf, type Recorded, type RunRecord } from "../run/record.ts";
import { totalsOf } from "../run/totals.ts";
import { firstCodePoints } from "../text/clip.ts";
import { Masker } from "../text/mask.ts";
import { getBody } from "./bodies.ts";
import type { Sql } from "./database.ts";

/* A run's row repeats what lists filter and sort by. Its events stay the truth. */

/** Of each message and answer. A search reads all of it, for every run. */
const MAX_SEARCHED_LENGTH = 1000;

export async function addRun(
  sql: Sql,
  id: string,
  conversation: number,
  start: Recorded<"run.started">,
  message = 0,
): Promise<number | undefined> {
  const { at, trigger, agentId, replyTo, principal, source, model } = start;
  const mode = modeOf(start);
  // It is a hash of the instructions, against which a guess at them could be checked.
  const version = sql.memory ? undefined : promptVersionOf(start);
  const row = await sql.get<{ number: number }>(
    `INSERT INTO runs (id, conversation, status, started_at, message, mode, cause, agent_id, reply_channel, reply_chat, principal, source, prompt_version, imported_at, model)
     VALUES (?, ?, 'running', ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING number`,
    ...[id, conversation, at, message, mode, trigger.kind, agentId, replyTo.channel, replyTo.chat, principal.id],
    ...[source?.run ?? null, version ?? null, mode === "imported" ? Date.now() : null, `${model.provider}/${model.id}`],
  );
  return row?.number;
}

export function statusAfter(event: Recorded): RunStatus {
  if (event.type === "run.ended") return event.status;
  if (event.type === "task.started" && !event.background) return "waiting";
  return ["run.waiting", "approval.requested", "question.asked"].includes(event.type) ? "waiting" : "running";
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

/** The form in which text is kept for a search, and in which it is asked for. Neither database takes a NUL. */
export const searchable = (text: string): string =>
  text
    .normalize("NFC")
    .toLowerCase()
    .replace(/[\s\0]+/g, " ");

function wordsOf(event: Recorded): string | undefined {
  if (event.type === "run.started" || event.type === "run.steered") return event.body && textOf(event.body.input);
  return event.type === "run.ended" ? event.body?.text : undefined;
}

async function addWords(sql: Sql, run: number, words: string): Promise<void> {
  // Tokens are masked now and configured secrets at each search, so a cut must not leave half of one.
  const masked = new Masker([]).prose(words);
  const kept = firstCodePoints(masked, MAX_SEARCHED_LENGTH);
  const text = searchable(kept === masked ? kept : kept.replace(/(?<![!-~])[!-~]+$/, "")).toWellFormed();
  await sql.run(
    "INSERT INTO run_words (run, words) VALUES (?, ?) ON CONFLICT (run) DO UPDATE SET words = run_words.words || ' ' || excluded.words",
    ...[run, text],
  );
}

async function addTotals(sql: Sql, run: number): Promise<void> {
  const rows = await sql.all<{ type: string; skeleton: string }>(
    `SELECT type, skeleton FROM events WHERE run = ?
     AND type IN ('run.started', 'model.requested', 'model.replied', 'model.failed', 'tool.finished') ORDER BY position`,
    run,
  );
  const events = rows.map(({ type, skeleton }): Recorded => ({ type, ...JSON.parse(skeleton) }));
  const { model, inputTokens, outputTokens, costUsd } = totalsOf({ id: "", start: events[0], events } as RunRecord);
  await sql.run(
    "UPDATE runs SET model = ?, input_tokens = ?, output_tokens = ?, cost_usd = ? WHERE number = ?",
    ...[`${model.provider}/${model.id}`, inputTokens, outputTokens, costUsd, run],
  );
  const tools = new Set(events.flatMap((event) => (event.type === "tool.finished" ? event.tool : [])));
  if (tools.size > 0) await addWords(sql, run, [...tools].join(" "));
}

/** For an event that has just been stored. */
export async function indexEvent(sql: Sql, run: number, event: Recorded): Promise<void> {
  const words = sql.memory ? undefined : wordsOf(event);
  if (words) await addWords(sql, run, words);
  if (event.type === "run.ended") await addTotals(sql, run);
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

/** Fills what format 5 added. */
export async function indexOlderEvents(sql: Sql): Promise<void> {
  const next = "SELECT number, conversation FROM runs WHERE number > ? ORDER BY number LIMIT 1";
  type Row = { number: number; conversation: number };
  for (let run = await sql.get<Row>(next, 0); run; run = await sql.get<Row>(next, run.number)) {
    const events = await sql.all<{ type: string; body: string }>(
      "SELECT type, body FROM events WHERE run = ? AND type IN ('run.started', 'run.steered', 'run.ended') ORDER BY position",
      run.number,
    );
    for (const { type, body } of events)
      await indexEvent(sql, run.number, { type, body: await getBody(sql, run.conversation, body) } as Recorded);
  }
}
