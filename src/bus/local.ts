import { setTimeout as sleep } from "node:timers/promises";
import type { Bus, Chore, Topic, WakeHandler } from "./bus.ts";
import { Listeners, outboundOf } from "./listeners.ts";
import type { Outbound } from "./messages.ts";

/** Chores go by the wall clock, which runs on while the machine sleeps. The first waits as long, to leave start-up alone. */
const TICK_MS = 1000;

async function repeat(ms: number, chore: Chore, signal: AbortSignal): Promise<void> {
  for (let due = 0; await sleep(Math.min(ms, TICK_MS), true, { signal }).catch(() => false); ) {
    if (ms > TICK_MS && Date.now() < due) continue;
    due = Date.now() + ms;
    await chore(signal);
  }
}

export class LocalBus implements Bus {
  /** In order of arrival. A conversation that is woken again goes to the back, so a busy one starves nobody. */
  readonly #ready = new Set<number>();
  /** To be stopped. That takes a moment and no model call, so it waits for no worker. */
  readonly #urgent = new Set<number>();
  readonly #running = new Map<number, { abort: AbortController; done: Promise<void>; again: boolean }>();
  readonly #timers = new Map<number, NodeJS.Timeout>();
  readonly #listeners = new Listeners();
  readonly #chores: Promise<void>[] = [];
  readonly #stopping = new AbortController();
  #worker?: { concurrency: number; handler: WakeHandler };

  async wake(conversation: number, at?: number): Promise<void> {
    if (at === undefined) return this.#enqueue(conversation);
    clearTimeout(this.#timers.get(conversation));
    const due = (): void => {
      this.#timers.delete(conversation);
      this.#enqueue(conversation);
    };
    // A timer may fire a millisecond before the wall clock says that it should.
    this.#timers.set(conversation, setTimeout(due, Math.max(0, at - Date.now()) + 1));
  }

  async interrupt(conversation: number): Promise<void> {
    this.#running.get(conversation)?.abort.abort();
    this.#urgent.add(conversation);
    this.#enqueue(conversation);
  }

  work(concurrency: number, handler: WakeHandler): void {
    this.#worker = { concurrency, handler };
    this.#startReady();
  }

  every(_name: string, ms: number, chore: Chore): void {
    this.#chores.push(repeat(ms, chore, this.#stopping.signal));
  }

  async stopWorking(graceMs: number): Promise<void> {
    this.#worker = undefined;
    this.#stopping.abort();
    const running = [...this.#running.values()];
    const timer = setTimeout(() => {
      for (const { abort } of running) abort.abort();
    }, graceMs);
    await Promise.all([...running.map(({ done }) => done), ...this.#chores]);
    for (const pending of [timer, ...this.#timers.values()]) clearTimeout(pending);
  }

  /** The conversations that are being handled, or are due to be. */
  get busy(): number[] {
    return [...this.#running.keys(), ...this.#ready];
  }

  /** Resolves when any handler that is running has returned. */
  async oneDone(): Promise<void> {
    await Promise.race([...this.#running.values()].map(({ done }) => done));
  }

  async publish(message: Outbound): Promise<void> {
    this.#listeners.tell(outboundOf(message.to.channel), message);
  }

  subscribe(channel: string, receive: (message: Outbound) => void): () => void {
    return this.#listeners.add(outboundOf(channel), receive);
  }

  async heard(): Promise<void> {}

  topic<Message>(name: string): Topic<Message> {
    return {
      tell: (message) => this.#listeners.tell(name, message),
      listen: (receive) => this.#listeners.add(name, receive),
    };
  }

  /** It loses nothing while its process lives. */
  onGap(): void {}

  async close(): Promise<void> {}

  #enqueue(conversation: number): void {
    const running = this.#running.get(conversation);
    if (running) running.again = true;
    else this.#ready.add(conversation);
    this.#startReady();
  }

  #startReady(): void {
    if (!this.#worker) return;
    const { concurrency, handler } = this.#worker;
    for (const conversation of this.#urgent) if (this.#ready.has(conversation)) this.#start(conversation, handler);
    for (const conversation of this.#ready) {
      if (this.#running.size >= concurrency) return;
      this.#start(conversation, handler);
    }
  }

  #start(conversation: number, handler: WakeHandler): void {
    this.#ready.delete(conversation);
    this.#urgent.delete(conversation);
    const abort = new AbortController();
    // Deferred, so that the conversation counts as running before its handler can wake it.
    const done = Promise.resolve()
      .then(() => handler(conversation, abort.signal))
      .finally(() => {
        if (this.#running.get(conversation)?.again) this.#ready.add(conversation);
        this.#running.delete(conversation);
        this.#startReady();
      });
    this.#running.set(conversation, { abort, done, again: false });
  }
}
