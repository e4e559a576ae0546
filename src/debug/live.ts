import type { EventOf, RunEvent } from "../run/events.ts";

type Start = EventOf<"run.started">;

export interface LiveListener {
  saw(run: string, position: number, event: RunEvent, start: Start): void;
  /** `text` gives the reply so far. */
  writing?(run: string, text: () => string, start: Start): void;
}

interface RunWatcher {
  saw(event: RunEvent): void;
  writing(text: () => string): void;
}

/** Passes each event that this process records to whoever is listening. */
export class LiveFeed {
  readonly #listeners = new Set<LiveListener>();

  readonly view = (run: string, past: readonly RunEvent[]): RunWatcher => {
    let position = past.length - 1;
    let start = past.find((event) => event.type === "run.started");
    return {
      saw: (event) => {
        if (event.type === "run.started") start = event;
        if (start) this.tell(run, ++position, event, start);
      },
      writing: (text) => {
        if (start) for (const listener of this.#listeners) listener.writing?.(run, text, start);
      },
    };
  };

  tell(run: string, position: number, event: RunEvent, start: Start): void {
    for (const listener of this.#listeners) listener.saw(run, position, event, start);
  }

  /** Returns the function that ends it. */
  listen(listener: LiveListener): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}
