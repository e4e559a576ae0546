import type { RunEvent } from "../run/events.ts";

export type LiveListener = (run: string, position: number, event: RunEvent) => void;

/** Passes each event that this process records to whoever is listening. */
export class LiveFeed {
  readonly #listeners = new Set<LiveListener>();

  readonly view = (run: string, past: readonly RunEvent[]): { saw(event: RunEvent): void } => {
    let position = past.length - 1;
    return { saw: (event) => this.tell(run, ++position, event) };
  };

  tell(run: string, position: number, event: RunEvent): void {
    for (const listener of this.#listeners) listener(run, position, event);
  }

  /** Returns the function that ends it. */
  listen(listener: LiveListener): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}
