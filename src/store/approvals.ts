import type { Decision, EventOf, Verdict } from "../run/events.ts";
import type { Address, Trust } from "../run/principal.ts";
import type { Database, Sql } from "./database.ts";
import { addSignal, openRun } from "./signals.ts";

/*
 * The journal says what was asked and decided. These rows let a press find its run, and let only the first answer count.
 */

export async function openApproval(
  sql: Sql,
  run: string,
  { callId, until }: EventOf<"approval.requested">,
): Promise<void> {
  const open = await openRun(sql, run);
  if (!open) throw new Error(`${run} is not open.`);
  await sql.run(
    "INSERT INTO approvals (call, run, channel, sender, trust, until) VALUES (?, ?, ?, ?, ?, ?)",
    ...[callId, open.number, open.replyTo.channel, open.principal.id, open.principal.trust, until],
  );
}

export async function closeApproval(sql: Sql, { callId, verdict, by }: Decision): Promise<void> {
  await sql.run(
    "UPDATE approvals SET verdict = ?, decided_by = ?, decided_at = coalesce(decided_at, ?) WHERE call = ?",
    ...[verdict, by ?? null, Date.now(), callId],
  );
}

/** Resolves with the conversation to wake, or undefined if no such request of this channel is waiting. */
export async function decide(sql: Sql, channel: string, decision: Decision): Promise<number | undefined> {
  const waiting = await sql.get<{ number: number; conversation: number }>(
    `SELECT number, conversation FROM approvals JOIN runs ON runs.number = approvals.run
     WHERE call = ? AND channel = ? AND verdict IS NULL AND until > ? AND ended_at IS NULL`,
    ...[decision.callId, channel, Date.now()],
  );
  if (!waiting) return undefined;
  await closeApproval(sql, decision);
  await addSignal(sql, waiting.number, { kind: "decision", ...decision });
  return waiting.conversation;
}

/** One copy of a request, which someone may have before their eyes. */
export interface ShownRequest {
  callId: string;
  to: Address;
  /** The asker's. */
  trust: Trust;
  /** Null while it is on its way. */
  arrivedAt: number | null;
  verdict: Verdict | null;
  decidedBy: string | null;
  decidedAt: number | null;
}

export class Approvals {
  constructor(private readonly database: Database) {}

  decide(channel: string, decision: Decision): Promise<number | undefined> {
    return this.database.transact("flush", (sql) => decide(sql, channel, decision));
  }

  /** Denies the call once every copy of its request has failed to arrive. Resolves with the conversation to wake. */
  giveUpIfUnseen(channel: string, callId: string): Promise<number | undefined> {
    return this.database.transact("write", async (sql) => {
      const hope = await sql.get(
        "SELECT 1 FROM outbox WHERE approval = ? AND kind = 'prompt' AND status <> 'failed'",
        callId,
      );
      return hope ? undefined : decide(sql, channel, { callId, verdict: "unreachable" });
    });
  }

  /** The channel's requests that run out after `since`, answered or not, whose sending has begun. */
  shown(channel: string, since: number): Promise<ShownRequest[]> {
    return this.database.transact("read", async (sql) => {
      const rows = await sql.all<Omit<ShownRequest, "to"> & { address: string }>(
        `SELECT call AS "callId", address, trust, settled_at AS "arrivedAt",
           verdict, decided_by AS "decidedBy", decided_at AS "decidedAt"
         FROM approvals JOIN outbox ON approval = call AND kind = 'prompt'
         WHERE approvals.channel = ? AND until > ? AND outbox.status <> 'failed'
         AND EXISTS (SELECT 1 FROM outbox_parts WHERE outbox_parts.outbox = outbox.id AND status <> 'refused')
         ORDER BY outbox.id`,
        ...[channel, since],
      );
      return rows.map(({ address, ...request }) => ({ ...request, to: JSON.parse(address) }));
    });
  }

  /** Guests' requests that went out before this one, have not run out, and got no answer: all, and this asker's. */
  unansweredBefore(channel: string, callId: string): Promise<{ all: number; own: number }> {
    return this.database.transact("read", async (sql) => {
      const rows = await sql.all<{ own: number }>(
        `SELECT CASE WHEN earlier.sender = this.sender THEN 1 ELSE 0 END AS own
         FROM approvals AS earlier JOIN approvals AS this ON this.call = ?
         WHERE earlier.channel = ? AND earlier.until > ? AND earlier.trust = 'guest'
         AND (earlier.verdict IS NULL OR earlier.verdict = 'withdrawn')
         AND (earlier.until, earlier.call) < (this.until, this.call)
         AND EXISTS (SELECT 1 FROM outbox WHERE approval = earlier.call AND kind = 'prompt' AND status <> 'failed')`,
        ...[callId, channel, Date.now()],
      );
      return { all: rows.length, own: rows.filter(({ own }) => own).length };
    });
  }
}
