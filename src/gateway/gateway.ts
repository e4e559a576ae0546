import { setMaxListeners } from "node:events";
import type { Bus } from "../bus/bus.ts";
import type { Outbound } from "../bus/messages.ts";
import type { Channel } from "../channels/channel.ts";
import type { ChannelStatus, Inbound } from "../channels/link.ts";
import { pause } from "../channels/waiting.ts";
import type { Logger } from "../log/logger.ts";
import type { Store } from "../store/store.ts";
import { messageOf } from "../text/errors.ts";
import type { Masker } from "../text/mask.ts";
import type { Agent } from "./agent.ts";
import { conversationKey } from "./conversation-key.ts";
import { Delivery } from "./delivery/delivery.ts";
import { closingFeedback, feedbackView } from "./feedback/view.ts";
import { intake } from "./intake.ts";
import { publisher } from "./outbound.ts";
import type { View } from "./recorder.ts";
import { logView } from "./run-log.ts";
import { Statuses } from "./statuses.ts";
import { turnHandler } from "./turns.ts";

export interface Attachment {
  channel: Channel;
  allowFrom: readonly string[];
  /** Set where other processes look after the channel's other chats. */
  chat?: string;
}

export interface GatewayParts {
  agent: Agent;
  store: Store;
  bus: Bus;
  channels: readonly Attachment[];
  maxParallelTurns: number;
  masker: Masker;
  log: Logger;
  /** Further readers of every run's events. */
  views?: readonly View[];
}

// Together under the 10 s that Docker allows before it kills.
const TURN_GRACE_MS = 6000;
const DELIVERY_GRACE_MS = 3000;

/** Joins intake, turns and delivery through the bus, and starts and stops them in an order that loses nothing. */
export class Gateway {
  readonly statuses: Statuses;
  readonly #listening = new AbortController();
  readonly #delivering = new AbortController();
  readonly #deliveries: Delivery[] = [];
  readonly #listeners: Promise<void>[] = [];
  readonly #publish: (message: Outbound) => void;

  constructor(private readonly parts: GatewayParts) {
    const { channels, bus, log, masker } = parts;
    // Every call in flight listens to it.
    setMaxListeners(0, this.#delivering.signal);
    this.statuses = new Statuses(
      channels.map(({ channel }) => channel.name),
      log.for("channels"),
      masker,
    );
    this.#publish = publisher(bus, log.for("bus"), this.#delivering.signal);
  }

  async start(): Promise<void> {
    const { agent, store, bus, channels, maxParallelTurns, masker, views = [] } = this.parts;
    const log = this.parts.log.for("agent");
    // Before any turn runs, so that old answers stand ahead of new ones.
    for (const attachment of channels) await this.#recover(attachment);
    const recording = {
      journal: store.journal,
      views: [feedbackView(this.#publish, masker), logView(log, masker), ...views],
      announce: this.#publish,
    };
    bus.work(
      maxParallelTurns,
      turnHandler({ agent, store, bus, recording, masker, log, closeProgress: this.#closeProgress }),
    );
    for (const attachment of channels) this.#listen(attachment);
  }

  /** Cancels the run that is open in a chat, if one is. */
  async cancel(chat: Pick<Inbound, "from" | "chatKind">): Promise<void> {
    const { agent, store, bus } = this.parts;
    const conversation = await store.journal.signal(conversationKey(agent.id, chat), { kind: "stop" });
    if (conversation !== undefined) await bus.interrupt(conversation);
  }

  /** Resolves when nothing is on its way to a chat. */
  async delivered(): Promise<void> {
    await Promise.all(this.#deliveries.map((delivery) => delivery.drained()));
  }

  /** What does not finish in time stays in the store, and the next start takes it up. */
  async stop(): Promise<void> {
    this.#listening.abort();
    await Promise.all([...this.#listeners, this.parts.bus.stopWorking(TURN_GRACE_MS)]);
    await Promise.race([this.delivered(), pause(DELIVERY_GRACE_MS, this.#delivering.signal)]);
    this.#delivering.abort();
  }

  readonly #closeProgress = async (id: string): Promise<void> => {
    const run = await this.parts.store.journal.read(id);
    if (run?.start.feedback) this.#publish(closingFeedback(run, this.parts.masker));
  };

  async #recover({ channel, chat }: Attachment): Promise<void> {
    const { store, bus, masker, log } = this.parts;
    const delivery = new Delivery(channel, { store, masker, log: log.for("delivery"), stop: this.#delivering.signal });
    this.#deliveries.push(delivery);
    bus.subscribe(channel.name, delivery.receive);

    const scope = { channel: channel.name, chat };
    const [runs, answers, conversations] = await Promise.all([
      store.progressMessages.unclosedRuns(scope),
      store.outbox.pending(scope),
      store.conversations.withWork(scope),
    ]);
    await Promise.all(runs.map(this.#closeProgress));
    for (const answer of answers) this.#publish(answer);
    for (const conversation of conversations) await bus.wake(conversation);
  }

  #listen({ channel, allowFrom }: Attachment): void {
    const { agent, store, bus, masker, log } = this.parts;
    const receive = intake(channel, allowFrom, { agentId: agent.id, store, bus, masker, log: log.for("channels") });
    const listening = channel.listen(
      { receive, report: (status: ChannelStatus) => this.statuses.set(channel.name, status) } as never,
      this.#listening.signal,
    );
    this.#listeners.push(
      listening.catch((error: unknown) =>
        this.statuses.set(channel.name, { state: "failed", reason: messageOf(error) }),
      ),
    );
  }
}
