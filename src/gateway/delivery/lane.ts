import { setMaxListeners } from "node:events";
import type { OutboxEntry } from "../../store/outbox.ts";
import { deliverAnswer } from "./answer.ts";
import { Board } from "./board.ts";
import type { Urgency } from "./courier.ts";
import type { DeliveryParts } from "./parts.ts";

/** The longest that an answer waits for the notices ahead of it. */
const GIVE_UP_MS = 3000;

/** Notices that our own pacing still holds by now go at once, so that pacing alone drops none. */
const HURRY_MS = 1000;

/** How long the answer at the front of a lane has left to wait. The clock starts when there is such an answer. */
class Patience {
  readonly #hurry = new AbortController();
  readonly #giveUp = new AbortController();
  readonly urgency: Urgency = { hurry: this.#hurry.signal, giveUp: this.#giveUp.signal };
  #timers?: NodeJS.Timeout[];

  constructor() {
    // Each notice that is sent listens once.
    setMaxListeners(0, this.#giveUp.signal);
  }

  start(): void {
    this.#timers ??= [
      setTimeout(() => this.#hurry.abort(), HURRY_MS),
      setTimeout(() => this.#giveUp.abort(), GIVE_UP_MS),
    ];
  }

  cancel(): void {
    for (const timer of this.#timers ?? []) clearTimeout(timer);
  }
}

/** New messages for one chat or topic, sent one at a time in the order they were published. Edits do not queue here. */
export class Lane {
  readonly #queue: (Board | OutboxEntry)[] = [];
  #patience?: Patience;

  constructor(
    private readonly parts: DeliveryParts,
    private readonly onEmpty: () => void,
  ) {}

  push(item: Board | OutboxEntry): void {
    if (this.#queue.includes(item, 1)) return;
    this.#queue.push(item);
    if (!(item instanceof Board)) this.#patience?.start();
    if (this.#queue.length === 1) this.parts.spawn(() => this.#drain());
  }

  async #drain(): Promise<void> {
    for (let item = this.#queue[0]; item; item = this.#queue[0]) {
      try {
        await (item instanceof Board ? this.#sendNotices(item) : this.#sendAnswer(item));
      } catch (error) {
        if (this.parts.stop.aborted) return;
        // Reported like any other fault in the background, while the messages behind it go on.
        this.parts.spawn(() => Promise.reject(error));
      }
      this.#queue.shift();
    }
    this.#patience?.cancel();
    this.onEmpty();
  }

  #sendNotices(board: Board): Promise<void> {
    this.#patience ??= new Patience();
    if (this.#queue.some((item) => !(item instanceof Board))) this.#patience.start();
    return board.sendUnsent(this.#patience.urgency);
  }

  #sendAnswer(answer: OutboxEntry): Promise<void> {
    const patience = this.#patience;
    this.#patience = undefined;
    // The notices have used up the chat's pace, and waiting for it to return is still waiting for them.
    return deliverAnswer(this.parts, answer, patience?.urgency.giveUp).finally(() => patience?.cancel());
  }
}
