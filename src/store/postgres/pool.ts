import pg from "pg";
import { messageOf } from "../../text/errors.ts";
import { Unreachable } from "../database.ts";

/** A process that is paused in a transaction holds its locks for this long, which is less than it keeps its seat. */
const MAX_IDLE_IN_TRANSACTION_MS = 5000;

const SESSION = [
  `SET idle_in_transaction_session_timeout = ${MAX_IDLE_IN_TRANSACTION_MS}`,
  // We outlive a crash of the server, and go on from whatever it has confirmed.
  "SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'",
  // A plan that was made while a table was small would be kept while it grows.
  "SET enable_seqscan = off",
  "SET jit = off",
].join("; ");

const { INT8, NUMERIC } = pg.types.builtins;

const types: pg.CustomTypesConfig = {
  getTypeParser: (type, format) => (type === INT8 || type === NUMERIC ? Number : pg.types.getTypeParser(type, format)),
};

/** `timeoutMs` is for a connection and for each answer. 0 is no limit. */
export function poolAt(url: string, max: number, timeoutMs: number): pg.Pool {
  const pool = new pg.Pool({
    ...{ connectionString: url, max, types, application_name: "picoclaw" },
    ...{ connectionTimeoutMillis: timeoutMs, query_timeout: timeoutMs, keepAlive: true },
    onConnect: (client) => client.query(SESSION),
  });
  // Whoever uses a broken connection hears of it. Unheard, these events would end the process.
  return pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
}

/** Lost connections, shutdowns, a want of disk or connections, the idle limit above, and a primary that is one no more. */
const AWAY = /^(08|53|57P|25P03|25006)/;

/** For what the driver has thrown. */
export function failure(error: unknown): never {
  if (error instanceof pg.DatabaseError && !AWAY.test(error.code ?? "")) throw error;
  throw new Unreachable(`Postgres cannot be used: ${messageOf(error)}`);
}
