import { backoffMs, pause } from "../../channels/waiting.ts";
import type { Logger } from "../../log/logger.ts";
import type { OutboxEntry } from "../../store/outbox.ts";
import type { Store } from "../../store/store.ts";
import { messageOf } from "../../text/errors.ts";
import type { Masker } from "../../text/mask.ts";
import type { Courier } from "./courier.ts";

/** What the pieces of one channel's delivery share. */
export interface DeliveryParts {
  courier: Courier;
  store: Store;
  masker: Masker;
  log: Logger;
  stop: AbortSignal;
  wake(conversation: number): Promise<void>;
  /** Puts an entry in its lane. One that is there twice is sent once. */
  queue(entry: OutboxEntry): void;
  /** Runs work in the background, where shutdown can wait for it. */
  spawn(work: () => Promise<void>): void;
}

export const MAX_BACKOFF_MS = 60_000;

/** Repeats a store operation until it works. Going on without it would lose track of what was sent. */
export async function insist<Result>({ log, stop }: DeliveryParts, operation: () => Promise<Result>): Promise<Result> {
  for (let failures = 1; ; failures++) {
    stop.throwIfAborted();
    try {
      return await operation();
    } catch (error) {
      log.error("Delivery cannot use the store and will try again", { error: messageOf(error) });
      await pause(backoffMs(failures, MAX_BACKOFF_MS), stop);
    }
  }
}
