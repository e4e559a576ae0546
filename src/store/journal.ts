import { EVENT_VERSION, type EventOf, type RunEvent, type Signal } from "../run/events.ts";
import type { Turn } from "../run/messages.ts";
import type { Principal } from "../run/principal.ts";
import { getBody, putBody } from "./bodies.ts";
import type { Database, Sql } from "./database.ts";
import { addTurn } from "./history.ts";
import { assertHeld, type Lease } from "./leases.ts";
import { enqueue, type NewOutboxEntry, type OutboxEntry } from "./outbox.ts";

type Skeleton<Event> = Event extends RunEvent ? Omit<Event, "body"> : never;

export type StartSkeleton = Skeleton<EventOf<"run.started">>;

export type StoredRun = { id: string; start: StartSkeleton } & (
  | { whole: true; events: RunEvent[] }
  /** Some of its text is gone, so it can be described but not continued. */
  | { whole: false; events: Skeleton<RunEvent>[] }
);

/** An event, and all that must be committed with it or not at all. */
export interface Entry {
  run: string;
  position: number;
  event: RunEvent;
  /** The inbox message or the signal that this event uses up. */
  takes?: { message: number } | { signal: number };
  says?: NewOutboxEntry;
  remembers?: { by: Principal; turn: Turn };
}

export interface PendingSignal {
  id: number;
  signal: Signal;
}

function statusAfter(event: RunEvent): string {
  if (event.type === "run.ended") return event.status;
  return event.type === "run.waiting" ? "waiting" : "running";
}

export class Journal {
  constructor(private readonly database: Database) {}

  /** Throws unless the lease is still held. Resolves with the outbox entry, if one was made. */
  append(lease: Lease, { run, position, event, takes, says, remembers }: Entry): Promise<OutboxEntry | undefined> {
    const { conversation } = lease;
    const { type, at, body, ...skeleton } = { body: undefined, ...event };
    const beforeEffect = event.type === "tool.started" && !event.repeatable;
    return this.database.transact(beforeEffect ? "flush" : "write", async (sql) => {
      await assertHeld(sql, lease);
      const row = await (type === "run.started"
        ? sql.get<{ number: number }>(
            "INSERT INTO runs (id, conversation, status, started_at) VALUES (?, ?, 'running', ?) RETURNING number",
            ...[run, conversation, at],
          )
        : sql.get<{ number: number }>(
            "UPDATE runs SET status = ?, ended_at = ? WHERE id = ? AND conversation = ? AND ended_at IS NULL RETURNING number",
            ...[statusAfter(event), type === "run.ended" ? at : null, run, conversation],
          ));
      if (!row) throw new Error(`${run} is not open in this conversation.`);
      await sql.run(
        "INSERT INTO events (run, position, version, type, at, skeleton, body) VALUES (?, ?, ?, ?, ?, ?, ?)",
        ...[row.number, position, EVENT_VERSION, type, at, JSON.stringify(skeleton)],
        body ? await putBody(sql, conversation, body) : null,
      );
      if (takes && "message" in takes) await sql.run("UPDATE inbox SET run = ? WHERE id = ?", run, takes.message);
      if (takes && "signal" in takes) await sql.run("DELETE FROM signals WHERE id = ?", takes.signal);
      if (type === "run.ended") await sql.run("DELETE FROM signals WHERE run = ?", row.number);
      if (remembers) await addTurn(sql, conversation, row.number, remembers.by, remembers.turn);
      return says && enqueue(sql, conversation, run, says);
    });
  }

  read(id: string): Promise<StoredRun | undefined> {
    return this.database.transact("read", (sql) => readRun(sql, id));
  }

  /** Leaves a signal for the conversation's open run. Resolves with the conversation, or undefined if no run is open. */
  signal(conversationKey: string, signal: Signal): Promise<number | undefined> {
    return this.database.transact("flush", async (sql) => {
      const run = await sql.get<{ number: number; conversation: number }>(
        `SELECT number, conversation FROM runs
         WHERE ended_at IS NULL AND conversation = (SELECT id FROM conversations WHERE key = ?)`,
        conversationKey,
      );
      if (run) await sql.run("INSERT INTO signals (run, signal) VALUES (?, ?)", run.number, JSON.stringify(signal));
      return run?.conversation;
    });
  }
}

interface EventRow {
  conversation: number;
  version: number;
  type: string;
  at: number;
  skeleton: string;
  body: string | null;
}

export async function readRun(sql: Sql, id: string): Promise<StoredRun | undefined> {
  const rows = await sql.all<EventRow>(
    `SELECT conversation, version, type, at, skeleton, body FROM runs JOIN events ON events.run = runs.number
     WHERE runs.id = ? ORDER BY position`,
    id,
  );
  const events: RunEvent[] = [];
  let whole = true;
  for (const { conversation, version, type, at, skeleton, body: ref } of rows) {
    if (version > EVENT_VERSION) throw new Error(`${id} was written by a newer version of picoclaw-ts.`);
    const body = ref === null ? undefined : await getBody<object>(sql, conversation, ref);
    whole &&= ref === null || body !== undefined;
    events.push({ type, at, ...JSON.parse(skeleton), ...(body && { body }) });
  }
  const [start] = events;
  return start?.type === "run.started" ? { id, start, whole, events } : undefined;
}

export async function pendingSignals(sql: Sql, run: number): Promise<PendingSignal[]> {
  const rows = await sql.all<{ id: number; signal: string }>(
    "SELECT id, signal FROM signals WHERE run = ? ORDER BY id",
    run,
  );
  return rows.map(({ id, signal }) => ({ id, signal: JSON.parse(signal) }));
}
