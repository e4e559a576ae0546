import type { Redis } from "ioredis";
import { parsedJson } from "../../text/json.ts";
import { Listeners } from "../listeners.ts";

/** Messages that are worth something only now go by publish and subscribe, which keeps one sender's order and no copy. */
export class Topics {
  readonly #listeners = new Listeners();

  /** `missed` is told whenever something may not have been heard. */
  constructor(
    private readonly sender: Redis,
    private readonly hearer: Redis,
    private readonly prefix: string,
    private readonly missed: () => void,
  ) {
    hearer.on("message", (key: string, json: string) => {
      const message = parsedJson(json);
      if (message !== undefined) this.#listeners.tell(key.slice(prefix.length + 1), message);
    });
    hearer.on("ready", () => {
      for (const name of this.#listeners.names) this.#subscribe(name);
      missed();
    });
  }

  /** Resolves with the number of processes that it has reached. */
  tell(name: string, message: unknown): Promise<number> {
    return this.sender.publish(this.#key(name), JSON.stringify(message));
  }

  /** Resolves once Redis knows all that this process listens to, and what it had sent here by then has been heard. */
  async listening(): Promise<void> {
    await this.hearer.ping();
  }

  listen(name: string, receive: (message: never) => void): () => void {
    if (!this.#listeners.has(name)) this.#subscribe(name);
    const end = this.#listeners.add(name, receive);
    return () => {
      end();
      if (!this.#listeners.has(name)) this.hearer.unsubscribe(this.#key(name)).catch(() => {});
    };
  }

  #subscribe(name: string): void {
    this.hearer.subscribe(this.#key(name)).catch(this.missed);
  }

  #key(name: string): string {
    return `${this.prefix}:${name}`;
  }
}
