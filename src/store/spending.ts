import type { RunStarted } from "../run/events.ts";
import type { Address } from "../run/principal.ts";
import type { Database, Sql } from "./database.ts";

const DAY_MS = 86_400_000;

const dayOf = (time: number): number => Math.floor(time / DAY_MS);

const GUESTS = "guests";

export const payerOf = ({ channel, chat }: Pick<Address, "channel" | "chat">): string => `chat:${channel}:${chat}`;

/** Whom a run's model calls are charged to, besides the run itself. */
export interface Account {
  /** The run that it descends from. */
  root?: string;
  chat?: string;
  guests?: string;
}

/** A fork has its source's chat, sender and lineage, and spends the money of none of them. */
export function accountOf({ replay, lineage, replyTo, principal }: Omit<RunStarted, "body">): Account {
  if (replay) return {};
  return { root: lineage?.root, chat: payerOf(replyTo), guests: principal.trust === "guest" ? GUESTS : undefined };
}

export interface Charge extends Account {
  usd: number;
}

/** For the commit of the attempt's own event, so that it counts exactly once. */
export async function addCharge(sql: Sql, run: number, at: number, { usd, root, chat, guests }: Charge): Promise<void> {
  await sql.run(
    "UPDATE runs SET spent_usd = coalesce(spent_usd, 0) + ?, spent_for = ? WHERE number = ?",
    ...[usd, root ?? null, run],
  );
  for (const payer of [chat, guests].filter((each) => each !== undefined)) {
    await sql.run(
      `INSERT INTO spending (day, payer, usd) VALUES (?, ?, ?)
       ON CONFLICT (day, payer) DO UPDATE SET usd = spending.usd + excluded.usd`,
      ...[dayOf(at), payer, usd],
    );
  }
  // Yesterday stays, since another machine's clock may still be in it.
  await sql.run("DELETE FROM spending WHERE day < ?", dayOf(at) - 1);
}

/** Sums in USD of the attempts whose price was known. */
export class Spending {
  constructor(private readonly database: Database) {}

  /** With all the runs that descend from it. */
  ofRun(root: string): Promise<number> {
    return this.#sum("SELECT sum(spent_usd) AS usd FROM runs WHERE id = ? OR spent_for = ?", root, root);
  }

  /** On the day, in UTC, that `time` falls in. */
  ofPayer(payer: string, time: number): Promise<number> {
    return this.#sum("SELECT usd FROM spending WHERE day = ? AND payer = ?", dayOf(time), payer);
  }

  async #sum(query: string, ...values: (string | number)[]): Promise<number> {
    const row = await this.database.transact("read", (sql) => sql.get<{ usd: number | null }>(query, ...values));
    // Or 0.7 and 0.1 would fall short of a limit of 0.8.
    return Number((row?.usd ?? 0).toPrecision(12));
  }
}
