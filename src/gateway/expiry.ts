import { pause } from "../channels/waiting.ts";
import type { Logger } from "../log/logger.ts";
import type { Retention } from "../store/retention.ts";
import { messageOf } from "../text/errors.ts";

const HOUR_MS = 3_600_000;

/** Deletes old traces at start and then hourly. */
export async function expireTraces(
  retention: Retention,
  days: number,
  log: Logger,
  signal: AbortSignal,
): Promise<void> {
  while (!signal.aborted) {
    const before = Date.now() - days * 24 * HOUR_MS;
    try {
      const runs = await retention.expire(before, signal);
      if (runs > 0) log.info("Deleted old traces", { runs });
    } catch (error) {
      log.error("Old traces could not be deleted", { error: messageOf(error) });
    }
    await pause(HOUR_MS, signal);
  }
}
