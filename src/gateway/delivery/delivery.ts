import type { Outbound, ToolFeedback } from "../../bus/messages.ts";
import type { Address } from "../../run/principal.ts";
import { messageOf } from "../../text/errors.ts";
import { Board } from "./board.ts";
import type { Courier } from "./courier.ts";
import { Lane } from "./lane.ts";
import { type DeliveryParts, insist } from "./parts.ts";

/** Feedback that is overtaken by its run's closing is seconds late at most. */
const REMEMBERED_RUNS = 2000;

/** The way out for one channel: takes its messages from the bus and gets them into the chats. */
export class Delivery {
  readonly #parts: DeliveryParts;
  readonly #lanes = new Map<string, Lane>();
  readonly #boards = new Map<string, Board>();
  readonly #typing = new Map<string, NodeJS.Timeout>();
  readonly #tasks = new Set<Promise<void>>();
  /** The entries that have come and are not settled. */
  readonly #entries = new Set<number>();
  /** Runs whose end has been heard of, oldest first. */
  readonly #ended = new Set<string>();

  constructor(courier: Courier, shared: Omit<DeliveryParts, "courier" | "queue" | "settled" | "spawn">) {
    this.#parts = {
      ...{ ...shared, courier, queue: this.receive },
      settled: ({ id }) => this.#entries.delete(id),
      spawn: (work) => this.#spawn(work),
    };
    shared.stop.addEventListener("abort", () => {
      for (const timer of this.#typing.values()) clearInterval(timer);
    });
  }

  readonly receive = (message: Outbound): void => {
    const { run, to } = message;
    if (this.#parts.stop.aborted) return;
    if ("id" in message) this.#entries.add(message.id);
    if (message.kind === "tool_feedback") this.#show(message);
    else if (message.kind === "typing" && message.on) this.#startTyping(run, to);
    else if (message.kind === "typing") this.#stopTyping(run, to);
    else if (message.kind !== "answer") this.#laneTo(to).pushEntry(message);
    else {
      this.#stopTyping(run, to);
      this.#laneTo(to).pushEntry(message, this.#boards.get(run));
    }
  };

  hasEntry(id: number): boolean {
    return this.#entries.has(id);
  }

  hasEndOf(run: string): boolean {
    return this.#ended.has(run) || Boolean(this.#boards.get(run)?.ended);
  }

  /** Sends what was kept for a chat that nobody was connected to. */
  returned(chat: string): void {
    const { store, courier } = this.#parts;
    this.#spawn(async () => {
      const pending = await insist(this.#parts, () => store.outbox.pending({ channel: courier.channel.name }));
      for (const entry of pending) if (entry.to.chat === chat) this.receive(entry);
    });
  }

  /** Resolves when nothing is on its way. */
  async drained(): Promise<void> {
    while (this.#tasks.size > 0) await Promise.all(this.#tasks);
  }

  #show(feedback: ToolFeedback): void {
    const { run, to, ended } = feedback;
    // It would reopen the board, or show all of it a second time.
    if (this.hasEndOf(run)) return;
    if (ended) this.#ended.add(run);
    if (this.#ended.size > REMEMBERED_RUNS) this.#ended.delete(this.#ended.values().next().value ?? run);
    const board: Board =
      this.#boards.get(run) ??
      new Board(this.#parts, feedback, {
        queue: () => this.#laneTo(to).pushNotices(board),
        closed: () => this.#boards.delete(run),
      });
    this.#boards.set(run, board);
    board.update(feedback);
  }

  #laneTo({ chat, thread }: Address): Lane {
    const key = `${chat}/${thread}`;
    const lane = this.#lanes.get(key) ?? new Lane(this.#parts, () => this.#lanes.delete(key));
    this.#lanes.set(key, lane);
    return lane;
  }

  #startTyping(run: string, to: Address): void {
    const { courier, log } = this.#parts;
    const { typing } = courier.channel;
    if (!typing || this.#typing.has(run)) return;
    const show = (): void => {
      courier
        .showTyping(to)
        .catch((error: unknown) => log.debug("Could not show typing", { chat_id: to.chat, error: messageOf(error) }));
    };
    this.#typing.set(run, setInterval(show, typing.everyMs).unref());
    show();
  }

  #stopTyping(run: string, to: Address): void {
    clearInterval(this.#typing.get(run));
    if (this.#typing.delete(run)) this.#parts.courier.channel.typing?.hide?.(to);
  }

  #spawn(work: () => Promise<void>): void {
    const { log, stop } = this.#parts;
    const task = work()
      .catch((error: unknown) => {
        if (!stop.aborted) log.error("Delivery failed unexpectedly", { error: messageOf(error) });
      })
      .finally(() => this.#tasks.delete(task));
    this.#tasks.add(task);
  }
}
