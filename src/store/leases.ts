import type { Sql } from "./database.ts";

/** The right to append to a conversation. Each new holder raises the epoch, which shuts out the one before. */
export interface Lease {
  conversation: number;
  epoch: number;
}

export interface TakenLease extends Lease {
  conversationKey: string;
  agentId: string;
  /** The last holder never gave it back. */
  abandoned: boolean;
}

/**
 * `seat` names a lock that the caller holds for as long as it lives. A lease in that name is therefore a dead
 * process's, or the caller's own from a failed attempt, and may be taken. A lease in any other name may not.
 */
export async function takeLease(sql: Sql, conversation: number, seat: string): Promise<TakenLease | undefined> {
  const row = await sql.get<{ key: string; agent: string; lease_owner: string | null; lease_epoch: number }>(
    "SELECT key, agent, lease_owner, lease_epoch FROM conversations WHERE id = ?",
    conversation,
  );
  if (!row || (row.lease_owner ?? seat) !== seat) return undefined;
  const epoch = row.lease_epoch + 1;
  await sql.run("UPDATE conversations SET lease_owner = ?, lease_epoch = ? WHERE id = ?", seat, epoch, conversation);
  return { conversation, epoch, conversationKey: row.key, agentId: row.agent, abandoned: row.lease_owner !== null };
}

export async function assertHeld(sql: Sql, { conversation, epoch }: Lease): Promise<void> {
  const held = await sql.get(
    "SELECT 1 FROM conversations WHERE id = ? AND lease_epoch = ? AND lease_owner IS NOT NULL",
    conversation,
    epoch,
  );
  if (!held) throw new Error("Another process has taken over this conversation.");
}

export async function giveBack(sql: Sql, { conversation, epoch }: Lease): Promise<void> {
  await sql.run("UPDATE conversations SET lease_owner = NULL WHERE id = ? AND lease_epoch = ?", conversation, epoch);
}
