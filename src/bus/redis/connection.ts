import { Redis, type RedisOptions } from "ioredis";
import { messageOf } from "../../text/errors.ts";
import { withoutLogin } from "../../text/urls.ts";

const ANSWER_MS = 3000;

/** Longer than BullMQ ever blocks. */
const BLOCKED_ANSWER_MS = 15_000;

const COMMON: RedisOptions = {
  lazyConnect: true,
  keepAlive: 5000,
  retryStrategy: (tries) => Math.min(tries * 100, 1000),
};

/** Nothing waits for a server that is away, and nothing is sent late: by then it is stale, and the store has the truth. */
const IMPATIENT: RedisOptions = {
  ...{ enableOfflineQueue: false, maxRetriesPerRequest: 0, autoResendUnfulfilledCommands: false },
  ...{ socketTimeout: ANSWER_MS, autoResubscribe: false },
};

/** As BullMQ's workers need it. */
const PATIENT: RedisOptions = { maxRetriesPerRequest: null, socketTimeout: BLOCKED_ANSWER_MS };

/** It connects at its first command, or at `connect`, and reconnects for ever. */
export function clientAt(url: string, manner: "patient" | "impatient"): Redis {
  // The commands that a fault hits report it. Unheard, ioredis would print the event.
  return new Redis(url, { ...COMMON, ...(manner === "patient" ? PATIENT : IMPATIENT) }).on("error", () => {});
}

export async function connected(url: string): Promise<Redis> {
  const client = clientAt(url, "impatient");
  // `connect` itself says only that the connection is closed. A database that does not exist does not even close it.
  let cause: unknown;
  client.once("error", (error) => {
    cause = error;
  });
  await client.connect().catch((error: unknown) => {
    cause ??= error;
  });
  if (!cause) return client;
  client.disconnect();
  throw new Error(`Cannot use Redis at ${withoutLogin(url)} (bus.redis_url): ${messageOf(cause)}`);
}
