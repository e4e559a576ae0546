import type { WakeHandler } from "../bus.ts";

interface Running {
  abort: AbortController;
  again: boolean;
  done?: Promise<void>;
}

/** The conversations that this process has in hand. Two queues bring them, and Redis may forget that it has. */
export class Handlers {
  readonly #running = new Map<number, Running>();
  /** Each ends one job's wait for its handler. */
  readonly #jobs = new Set<() => void>();
  #stopped = false;

  /** `passOn` gets the wake-ups that come too late for this process. */
  constructor(
    private readonly handler: WakeHandler,
    private readonly passOn: (conversation: number) => Promise<void>,
  ) {}

  /** Resolves when the conversation has been handled from its present state on, or has been passed on. */
  async handle(conversation: number): Promise<void> {
    const running = this.#running.get(conversation) ?? { abort: new AbortController(), again: true };
    this.#running.set(conversation, running);
    running.again = true;
    running.done ??= this.#repeat(conversation, running);
    const { done } = running;
    await new Promise<void>((resolve) => {
      const giveUp = (): void => resolve(this.passOn(conversation));
      this.#jobs.add(giveUp);
      void done.then(() => {
        if (this.#jobs.delete(giveUp)) resolve();
      });
    });
  }

  /** The handlers go on. While their jobs are open, though, no other process is woken for those conversations. */
  giveUpJobs(): void {
    for (const giveUp of this.#jobs) giveUp();
    this.#jobs.clear();
  }

  interrupt(conversation: number): void {
    const running = this.#running.get(conversation);
    if (!running) return;
    running.again = true;
    running.abort.abort();
  }

  async stop(graceMs: number): Promise<void> {
    this.#stopped = true;
    const timer = setTimeout(() => {
      for (const { abort } of this.#running.values()) abort.abort();
    }, graceMs);
    await Promise.all([...this.#running.values()].map(({ done }) => done));
    clearTimeout(timer);
  }

  async #repeat(conversation: number, running: Running): Promise<void> {
    while (running.again && !this.#stopped) {
      running.again = false;
      running.abort = new AbortController();
      await this.handler(conversation, running.abort.signal);
    }
    this.#running.delete(conversation);
    if (running.again) await this.passOn(conversation);
  }
}
