import type { Bus } from "../bus/bus.ts";
import { pause } from "../channels/waiting.ts";
import type { Logger } from "../log/logger.ts";
import type { Scope } from "../store/conversations.ts";
import type { Store } from "../store/store.ts";
import { messageOf } from "../text/errors.ts";

const TICK_MS = 1000;

interface Parts {
  store: Store;
  bus: Bus;
  /** The chats that this process looks after. */
  scopes: readonly Scope[];
  log: Logger;
}

/** Frees the memory of finished work, and follows `picoclaw forget`, which reaches this process only through the store. */
export async function keepHouse({ store, bus, scopes, log }: Parts, signal: AbortSignal): Promise<void> {
  let followed: string | undefined;
  for (await pause(TICK_MS, signal); !signal.aborted; await pause(TICK_MS, signal)) {
    try {
      await store.upkeep?.dropFinished();
      const latest = await store.notes.get("forget", "latest");
      if (latest === followed) continue;
      for (const scope of scopes)
        for (const conversation of await store.conversations.signalled(scope)) await bus.interrupt(conversation);
      await store.upkeep?.dropForgotten();
      followed = latest;
    } catch (error) {
      log.error("The store could not be tidied", { error: messageOf(error) });
    }
  }
}
