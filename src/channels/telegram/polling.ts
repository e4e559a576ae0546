import type { Api } from "grammy";
import type { Link } from "../link.ts";
import { backoffMs, pause, within } from "../waiting.ts";
import { apiSignal } from "./api.ts";
import { isBadToken, telegramFailure } from "./failures.ts";
import { inboundOf } from "./inbound.ts";

/** How long past its own timeout a request may take before its connection counts as dead. */
const GRACE_MS = 5000;
const MAX_BACKOFF_MS = 30_000;

async function connect(api: Api, signal: AbortSignal): Promise<string> {
  const [me] = await Promise.all([api.getMe(apiSignal(signal)), api.deleteWebhook({}, apiSignal(signal))]);
  return `telegram:${me.id}`;
}

/** Our own loop, because a poll confirms the updates before it: the next may start only once they are stored. */
export async function poll(
  api: Api,
  channel: string,
  timeoutSeconds: number,
  link: Link,
  stop: AbortSignal,
): Promise<void> {
  let bot: string | undefined;
  let offset: number | undefined;
  let failures = 0;
  // The first poll after a start or a failure returns at once, so that the status is known without a long wait.
  let timeout = 0;
  while (!stop.aborted) {
    try {
      bot ??= await within(2 * GRACE_MS, stop, (signal) => connect(api, signal));
      const account = bot;
      const updates = await within(timeout * 1000 + GRACE_MS, stop, (signal) =>
        api.getUpdates({ offset, timeout, allowed_updates: ["message"] }, apiSignal(signal)),
      );
      const messages = updates.flatMap(({ message }) => (message && inboundOf(message, channel, account)) ?? []);
      await Promise.all(messages.map(link.receive));
      // An empty poll has confirmed everything. A kept offset would swallow updates when the ids start afresh after a quiet week.
      const last = updates.at(-1);
      offset = last && last.update_id + 1;
      // A short poll succeeds even against a rival poller, so only a long one shows that a conflict is over.
      if (timeout > 0) failures = 0;
      timeout = timeoutSeconds;
      link.report({ state: "up" });
    } catch (error) {
      if (stop.aborted) return;
      const { message: reason, retryAfterMs } = telegramFailure(error, channel);
      if (isBadToken(error)) return link.report({ state: "failed", reason });
      link.report({ state: "down", reason });
      timeout = 0;
      await pause(retryAfterMs ?? backoffMs(++failures, MAX_BACKOFF_MS), stop);
    }
  }
}
