import type { Outbound, ToolFeedback } from "../../bus/messages.ts";
import type { Channel } from "../../channels/channel.ts";
import type { Address } from "../../run/principal.ts";
import { messageOf } from "../../text/errors.ts";
import { Board } from "./board.ts";
import { Courier } from "./courier.ts";
import { Lane } from "./lane.ts";
import type { DeliveryParts } from "./parts.ts";

/** The way out for one channel: takes its messages from the bus and gets them into the chats. */
export class Delivery {
  readonly #parts: DeliveryParts;
  readonly #lanes = new Map<string, Lane>();
  readonly #boards = new Map<string, Board>();
  readonly #typing = new Map<string, NodeJS.Timeout>();
  readonly #tasks = new Set<Promise<void>>();

  constructor(channel: Channel, shared: Omit<DeliveryParts, "courier" | "spawn">) {
    this.#parts = { ...shared, courier: new Courier(channel, shared.stop), spawn: (work) => this.#spawn(work) };
  }

  readonly receive = (message: Outbound): void => {
    switch (message.kind) {
      case "typing":
        this.#startTyping(message.run, message.to);
        break;
      case "tool_feedback":
        this.#show(message);
        break;
      case "answer":
        clearInterval(this.#typing.get(message.run));
        this.#typing.delete(message.run);
        this.#laneTo(message.to).push(message);
        break;
    }
  };

  /** Resolves when nothing is on its way. */
  async drained(): Promise<void> {
    while (this.#tasks.size > 0) await Promise.all(this.#tasks);
  }

  #show(feedback: ToolFeedback): void {
    const { run, to } = feedback;
    const board = this.#boards.get(run) ?? new Board(this.#parts, feedback, () => this.#boards.delete(run));
    this.#boards.set(run, board);
    board.update(feedback);
    if (board.hasUnsent) this.#laneTo(to).push(board);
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
