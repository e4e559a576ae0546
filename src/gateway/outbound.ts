import type { Bus } from "../bus/bus.ts";
import type { Outbound } from "../bus/messages.ts";
import { within } from "../channels/waiting.ts";
import type { Logger } from "../log/logger.ts";
import { messageOf } from "../text/errors.ts";

const HAND_OFF_MS = 3000;

/** Publishes without making the caller wait or fail: a turn never depends on the bus taking a message. */
export function publisher(bus: Bus, log: Logger, stop: AbortSignal): (message: Outbound) => void {
  return (message) => {
    const handOff = (signal: AbortSignal): Promise<void> =>
      new Promise((resolve, reject) => {
        signal.addEventListener("abort", () => reject(new Error("it took more than 3 s")));
        bus.publish(message, signal).then(resolve, reject);
      });
    within(HAND_OFF_MS, stop, handOff).catch((error: unknown) => {
      log.warn("Gave up handing a message to the bus", {
        kind: message.kind,
        error: messageOf(error),
        run: message.run,
      });
    });
  };
}
