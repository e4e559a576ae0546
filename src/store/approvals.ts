import type { Decision, EventOf } from "../run/events.ts";
import type { Address } from "../run/principal.ts";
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
    "INSERT INTO approvals (call, run, channel, trust, until) VALUES (?, ?, ?, ?, ?)",
    ...[callId, open.number, open.replyTo.channel, open.principal.trust, until],
  );
}

export async function closeApproval(sql: Sql, { callId, verdict }: Decision): Promise<void> {
  await sql.run("UPDATE approvals SET verdict = ? WHERE call = ?", verdict, callId);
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

export interface ShownRequest {
  callId: string;
  to: Address;
  /** False for one that a guest has withdrawn, which a member may still be looking at. */
  open: boolean;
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

  /** The channel's requests that have not run out, that no member has answered, and whose sending has begun. */
  shown(channel: string): Promise<ShownRequest[]> {
    return this.database.transact("read", async (sql) => {
      const rows = await sql.all<{ call: string; address: string; verdict: string | null }>(
        `SELECT call, address, verdict FROM approvals JOIN outbox ON approval = call AND kind = 'prompt'
         WHERE approvals.channel = ? AND until > ? AND (verdict IS NULL OR (verdict = 'withdrawn' AND trust = 'guest'))
         AND outbox.status <> 'failed'
         AND EXISTS (SELECT 1 FROM outbox_parts WHERE outbox_parts.outbox = outbox.id AND status <> 'refused')
         ORDER BY outbox.id`,
        ...[channel, Date.now()],
      );
      return rows.map(({ call, address, verdict }) => ({ callId: call, to: JSON.parse(address), open: !verdict }));
    });
  }

  /** How many of guests' requests came before this one, have not run out, and got no answer from a member. */
  unansweredBefore(channel: string, callId: string): Promise<number> {
    return this.database.transact("read", async (sql) => {
      const row = await sql.get<{ count: number }>(
        `SELECT count(*) AS count FROM approvals
         WHERE channel = ? AND until > ? AND trust = 'guest' AND (verdict IS NULL OR verdict = 'withdrawn')
         AND (until, call) < (SELECT until, call FROM approvals WHERE call = ?)`,
        ...[channel, Date.now(), callId],
      );
      return row?.count ?? 0;
    });
  }
}
