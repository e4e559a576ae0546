import { sizeOf } from "../../channels/markdown/split.ts";
import { backoffMs, pause } from "../../channels/waiting.ts";
import type { Logger } from "../../log/logger.ts";
import type { Store } from "../../store/store.ts";
import { messageOf } from "../../text/errors.ts";
import type { Masker } from "../../text/mask.ts";
import type { RichText } from "../../text/rich.ts";
import type { Courier } from "./courier.ts";

/** What the pieces of one channel's delivery share. */
export interface DeliveryParts {
  courier: Courier;
  store: Store;
  masker: Masker;
  log: Logger;
  stop: AbortSignal;
  /** Runs work in the background, where shutdown can wait for it. */
  spawn(work: () => Promise<void>): void;
}

export const MAX_BACKOFF_MS = 60_000;

const REPEAT_MARK: RichText = [{ spans: [{ text: "↻ Possible repeat", italic: true }] }];

export function markedIf(possibleRepeat: boolean, text: RichText): RichText {
  return possibleRepeat ? [...REPEAT_MARK, ...text] : text;
}

/** Any message may come to need the mark, so room for it is always kept. */
export function roomIn({ channel }: Courier): number {
  return channel.maxLength - sizeOf(REPEAT_MARK) - 1;
}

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
