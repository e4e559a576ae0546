import { setMaxListeners } from "node:events";
import type { Bus } from "../bus/bus.ts";
import type { Outbound } from "../bus/messages.ts";
import type { Link } from "../channels/link.ts";
import { atMost } from "../channels/waiting.ts";
import type { Logger } from "../log/logger.ts";
import type { Store } from "../store/store.ts";
import { OFFSTAGE } from "../store/traces.ts";
import { messageOf } from "../text/errors.ts";
import type { Masker } from "../text/mask.ts";
import type { Roster } from "./agents/roster.ts";
import type { Attachment } from "./attachment.ts";
import { MENU } from "./commands/menu.ts";
import { Courier } from "./delivery/courier.ts";
import { Delivery } from "./delivery/delivery.ts";
import { Door } from "./door.ts";
import { expireTraces } from "./expiry.ts";
import { closingFeedback, feedbackView } from "./feedback/view.ts";
import { keepHouse } from "./housekeeping.ts";
import { Intake } from "./intake.ts";
import { publisher } from "./outbound.ts";
import type { View } from "./recorder.ts";
import { logView } from "./run-log.ts";
import { Scheduler } from "./scheduler.ts";
import { Statuses } from "./statuses.ts";
import { turnHandler } from "./turns.ts";
import type { Venue } from "./venue.ts";

export interface GatewayParts {
  roster: Roster;
  store: Store;
  bus: Bus;
  channels: readonly Attachment[];
  maxParallelTurns: number;
  /** Whether this process does what goes by the clock: jobs, the heartbeat and deleting old traces. It also resumes forks. */
  schedules: boolean;
  masker: Masker;
  log: Logger;
  /** Further readers of every run's events. */
  views?: readonly View[];
  /** Has them send on what they hold, once no more events can come. */
  flushViews?(withinMs: number): Promise<void>;
}

// Together under the 10 s that Docker allows before it kills.
const TURN_GRACE_MS = 6000;
const DELIVERY_GRACE_MS = 3000;
const CLOSE_GRACE_MS = 500;

/** The chats in which an adapter looks for messages that it missed. */
const RECENT_CHATS = { ms: 90 * 86_400_000, count: 200 };

/** Joins intake, turns and delivery through the bus, and starts and stops them in an order that loses nothing. */
export class Gateway {
  readonly statuses: Statuses;
  readonly #listening = new AbortController();
  readonly #delivering = new AbortController();
  readonly #deliveries = new Map<string, Delivery>();
  readonly #listeners: Promise<void>[] = [];
  readonly #publish: (message: Outbound) => void;

  constructor(private readonly parts: GatewayParts) {
    const { channels, bus, log, masker } = parts;
    // Every call in flight listens to one of them.
    setMaxListeners(0, this.#delivering.signal, this.#listening.signal);
    this.statuses = new Statuses(
      channels.flatMap(({ channel, internal }) => (internal ? [] : channel.name)),
      log.for("channels"),
      masker,
    );
    this.#publish = publisher(bus, log.for("bus"), this.#delivering.signal);
  }

  async start(): Promise<void> {
    const { roster, store, bus, channels, maxParallelTurns, masker, views = [] } = this.parts;
    const log = this.parts.log.for("agent");
    // Before any turn runs, so that old answers stand ahead of new ones.
    for (const attachment of channels) await this.#recover(attachment);
    const announce = this.#publish;
    const venues = new Map(
      channels.map((attachment): [string, Venue] => [
        attachment.channel.name,
        { attachment, door: new Door(attachment, { store, log: log.for("channels"), announce }) },
      ]),
    );
    const closeProgress = (run: string): Promise<void> => this.#closeProgress(run, false);
    const watching = {
      feedback: feedbackView(announce, masker),
      views: [logView(log, masker, roster.config.debug.persist_prompt_bodies), ...views],
    };
    bus.work(
      maxParallelTurns,
      turnHandler({ roster, store, bus, venues, ...watching, publish: announce, masker, log, closeProgress }),
    );
    for (const venue of venues.values()) this.#listen(venue);
    const { signal } = this.#listening;
    const scopes = channels.map(({ channel, chat }) => ({ channel: channel.name, chat }));
    this.#listeners.push(keepHouse({ store, bus, scopes, log: log.for("store") }, signal));
    if (!this.parts.schedules) return;
    for (const fork of await store.conversations.withWork(OFFSTAGE)) await bus.wake(fork);
    this.#listeners.push(new Scheduler({ roster, store, bus, venues, masker, log: log.for("cron") }).run(signal));
    const days = roster.config.debug.trace_retention_days;
    if (days > 0) this.#listeners.push(expireTraces(store.retention, days, log.for("store"), signal));
  }

  /** Resolves when nothing is on its way to a chat. */
  async delivered(): Promise<void> {
    await Promise.all([...this.#deliveries.values()].map((delivery) => delivery.drained()));
  }

  /** What does not finish in time stays in the store, and the next start takes it up. */
  async stop(): Promise<void> {
    this.#listening.abort();
    await Promise.all([...this.#listeners, this.parts.bus.stopWorking(TURN_GRACE_MS)]);
    await Promise.all([atMost(DELIVERY_GRACE_MS, this.delivered()), this.parts.flushViews?.(DELIVERY_GRACE_MS)]);
    this.#delivering.abort();
    const closing = this.parts.channels.map(({ channel }) => channel.close?.());
    await atMost(CLOSE_GRACE_MS, Promise.allSettled(closing));
  }

  async #closeProgress(id: string, answered: boolean): Promise<void> {
    const run = await this.parts.store.journal.read(id);
    if (run) this.#publish(closingFeedback(run, this.parts.masker, answered));
  }

  async #recover({ channel, chat }: Attachment): Promise<void> {
    const { store, bus, masker, log } = this.parts;
    const wake = (conversation: number): Promise<void> => bus.wake(conversation);
    const stop = this.#delivering.signal;
    const courier = new Courier(channel, stop, (reason) => this.statuses.setRefusal(channel.name, reason));
    const delivery = new Delivery(courier, { store, masker, log: log.for("delivery"), stop, wake });
    this.#deliveries.set(channel.name, delivery);
    bus.subscribe(channel.name, delivery.receive);

    const scope = { channel: channel.name, chat };
    const [runs, entries, conversations] = await Promise.all([
      store.progressMessages.unclosedRuns(scope),
      store.outbox.pending(scope),
      store.conversations.withWork(scope),
    ]);
    await Promise.all(
      runs.map((run) =>
        this.#closeProgress(run, !entries.some((entry) => entry.run === run && entry.kind === "answer")),
      ),
    );
    for (const entry of entries) this.#publish(entry);
    for (const conversation of conversations) await bus.wake(conversation);
  }

  #listen({ attachment, door }: Venue): void {
    const { roster, store, bus, masker, log } = this.parts;
    const { channel } = attachment;
    const { name } = channel;
    const { receive, press } = new Intake(attachment, door, { roster, store, bus, masker, announce: this.#publish });
    const link: Link = {
      receive,
      press,
      returned: (chat) => this.#deliveries.get(name)?.returned(chat),
      report: (status) => this.statuses.set(name, status),
      warn: (message) => log.for("channels").warn(message, { channel: name }),
      menu: MENU,
      memory: {
        bookmark: (bot) => store.notes.get("bookmark", bot),
        setBookmark: (bot, value) => store.notes.set("bookmark", bot, "", value),
        recentChats: (bot) => store.inbox.recentChats(bot, Date.now() - RECENT_CHATS.ms, RECENT_CHATS.count),
        members: () => door.members(),
      },
    };
    this.#listeners.push(
      channel
        .listen(link, this.#listening.signal)
        .catch((error: unknown) => link.report({ state: "failed", reason: messageOf(error) })),
    );
  }
}
