import type { Scope } from "../../store/conversations.ts";
import type { Store } from "../../store/store.ts";
import type { Masker } from "../../text/mask.ts";
import { closingFeedback } from "../feedback/view.ts";
import type { Delivery } from "./delivery.ts";

/** Finds in the store what is owed to a channel's chats, and what its delivery has not heard of. */
export class Backlog {
  /** The runs and entries that were unheard of at the last look. */
  #unheard = new Set<string | number>();

  constructor(
    private readonly store: Store,
    private readonly scope: Scope,
    private readonly delivery: Delivery,
    private readonly masker: Masker,
  ) {}

  /** For a delivery that has just begun. */
  takeAll(): Promise<void> {
    return this.#take(() => true);
  }

  /** What is found for the first time may be on the bus at this moment, behind notices that it must not overtake. */
  catchUp(): Promise<void> {
    const before = this.#unheard;
    return this.#take((key) => before.has(key));
  }

  async #take(isDue: (key: string | number) => boolean): Promise<void> {
    const { store, scope, delivery, masker } = this;
    const unclosed = await store.progressMessages.unclosedRuns(scope);
    const pending = await store.outbox.pending(scope);
    const runs = unclosed.filter((run) => !delivery.hasEndOf(run));
    const entries = pending.filter(({ id }) => !delivery.hasEntry(id));
    this.#unheard = new Set([...runs, ...entries.map(({ id }) => id)]);

    for (const run of await Promise.all(runs.filter(isDue).map((id) => store.journal.read(id)))) {
      const answered = !pending.some((entry) => entry.run === run?.id && entry.kind === "answer");
      if (run) delivery.receive(closingFeedback(run, masker, answered));
    }
    for (const entry of entries) if (isDue(entry.id)) delivery.receive(entry);
  }
}
