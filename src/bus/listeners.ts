/** Who listens to what, in this process. */
export class Listeners {
  readonly #byName = new Map<string, Set<(message: never) => void>>();

  get names(): string[] {
    return [...this.#byName.keys()];
  }

  has(name: string): boolean {
    return this.#byName.has(name);
  }

  /** Returns the function that ends it. */
  add(name: string, receive: (message: never) => void): () => void {
    const listeners = this.#byName.get(name) ?? new Set();
    this.#byName.set(name, listeners.add(receive));
    return () => {
      if (listeners.delete(receive) && listeners.size === 0) this.#byName.delete(name);
    };
  }

  /** Whoever tells and whoever listens have agreed on the type through the name. */
  tell(name: string, message: unknown): void {
    for (const receive of this.#byName.get(name) ?? []) receive(message as never);
  }
}

export const outboundOf = (channel: string): string => `outbound:${channel}`;
