import { pause } from "../channels/waiting.ts";
import type { Logger } from "../log/logger.ts";
import type { Retention } from "../store/retention.ts";
import { messageOf } from "../text/errors.ts";

const HOUR_MS = 3_600_000;

/** Deletes old traces at start and then hourly, one conversation a commit, so that chats go on in between. */
export async function expireTraces(
  retention: Retention,
  days: number,
  log: Logger,
  signal: AbortSignal,
): Promise<void> {
  while (!signal.aborted) {
    const before = Date.now() - days * 24 * HOUR_MS;
    try {
      let runs = 0;
      for (const conversation of await retention.overdue(before))
        if (!signal.aborted) runs += await retention.expire(conversation, before);
      if (runs > 0) log.info("Deleted old traces", { runs });
    } catch (error) {
      log.error("Old traces could not be deleted", { error: messageOf(error) });
    }
    await pause(HOUR_MS, signal);
  }
}
