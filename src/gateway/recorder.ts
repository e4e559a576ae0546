import { turnOf } from "../agent/context.ts";
import type { Run } from "../agent/loop.ts";
import type { NewEvent, RunEvent } from "../run/events.ts";
import { apply, fold, type RunState } from "../run/state.ts";
import type { Entry, Journal } from "../store/journal.ts";
import type { Lease } from "../store/leases.ts";
import type { OutboxEntry } from "../store/outbox.ts";

/** Makes a view of one run: given the events so far, it returns what to call with each new one once it is stored. */
export type View = (run: string, past: readonly RunEvent[]) => (event: RunEvent, state: RunState) => void;

export interface Recording {
  journal: Journal;
  views: readonly View[];
  /** Called with the answer once it is in the outbox. */
  announce(answer: OutboxEntry): void;
}

/** A run as the loop sees it. Each event is committed, and only then shown to the views. */
export class Recorder implements Run {
  #state?: RunState;
  #position: number;
  readonly #watchers: ReturnType<View>[];

  constructor(
    private readonly recording: Recording,
    private readonly lease: Lease,
    private readonly id: string,
    past: readonly RunEvent[],
  ) {
    this.#state = past.length > 0 ? fold(past) : undefined;
    this.#position = past.length;
    this.#watchers = recording.views.map((view) => view(id, past));
  }

  get state(): RunState {
    if (!this.#state) throw new Error(`${this.id} has not started.`);
    return this.#state;
  }

  async record(happened: NewEvent, takes?: Entry["takes"]): Promise<void> {
    const event = { ...happened, at: Date.now() };
    const state = apply(this.#state, event);
    const entry: Entry = { run: this.id, position: this.#position, event, takes };
    // In the commit that ends the run, so that no crash can leave it ended and unanswered, or answered and forgotten.
    if (event.type === "run.ended") {
      const turn = turnOf(state);
      entry.says = { kind: "answer", to: state.start.replyTo, text: event.body.text };
      entry.remembers = turn && { by: state.start.principal, turn };
    }
    const answer = await this.recording.journal.append(this.lease, entry);
    this.#state = state;
    this.#position++;
    for (const watch of this.#watchers) watch(event, state);
    if (answer) this.recording.announce(answer);
  }
}
