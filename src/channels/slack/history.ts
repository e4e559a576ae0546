import type { Address } from "../../run/principal.ts";
import type { Inbound } from "../link.ts";
import { ask } from "./api.ts";
import { later } from "./bookmark.ts";
import { SPARE_MS } from "./deadline.ts";
import { isRefusal, Refusal } from "./failures.ts";
import { inboundOf, isDirect, type SlackMessage } from "./inbound.ts";
import type { Session } from "./session.ts";

const MAX_CHATS = 50;
const MAX_THREADS = 20;
const MAX_MESSAGES = 100;

const GONE = ["channel_not_found", "not_in_channel", "thread_not_found"];

/** The message as its chat has it. Never fails: without an answer in SPARE_MS, it is the message as it was given. */
export async function reread({ config, bot, signal }: Session, message: Inbound): Promise<Inbound> {
  const { id, from } = message;
  const query = { channel: from.chat, ts: from.thread ?? id, oldest: id, latest: id, inclusive: true };
  const thread = await ask(config, signal, (client) => client.conversations.replies(query), SPARE_MS).catch(() => {});
  const whole = thread?.messages?.find(({ ts }) => ts === id);
  return (whole && inboundOf(whole, from.chat, bot)) ?? message;
}

/** Reads what people wrote after `since`. It throws only what may pass, and warns once of all else that it skips. */
export class History {
  readonly #warned = new Set<string>();

  constructor(
    private readonly session: Session,
    private readonly since: string,
    private readonly recent: readonly Pick<Address, "chat" | "thread">[],
  ) {}

  /** Those most likely to hold a question come first. */
  async chats(): Promise<string[]> {
    const { config, signal } = this.session;
    const query = { types: "im,mpim,private_channel,public_channel", exclude_archived: true, limit: 999 };
    const list = await ask(config, signal, (client) => client.users.conversations(query)).catch(this.#skip);
    const ids = list?.channels?.flatMap(({ id }) => id ?? []) ?? [];
    return this.#first(MAX_CHATS, "chats", [...this.recent.map(({ chat }) => chat), ...ids.filter(isDirect), ...ids]);
  }

  /** Oldest first, with the replies in its threads. */
  async missedIn(channel: string): Promise<Inbound[]> {
    const { config, bot, signal } = this.session;
    // Older messages are read too, since only a thread's root shows that it has new replies.
    const page = await ask(config, signal, (client) =>
      client.conversations.history({ channel, limit: MAX_MESSAGES }),
    ).catch(this.#skip);
    if (!page) return [];
    const roots = page.messages ?? [];
    // What was said before the bot was invited was not said to it.
    const joined = roots.find(({ subtype, user }) => subtype?.endsWith("_join") && user === bot.user)?.ts;
    const oldest = later(this.since, joined);
    const isNew = (ts = ""): boolean => ts > oldest;
    if (page.has_more && isNew(roots.at(-1)?.ts)) this.warn(`Only the last ${MAX_MESSAGES} in ${channel} were read.`);

    const threads = [
      ...roots.flatMap(({ ts, latest_reply }) => (ts && isNew(latest_reply) ? ts : [])),
      ...this.recent
        .filter(({ chat, thread }) => chat === channel && !roots.some(({ ts }) => ts === thread))
        .flatMap(({ thread }) => thread ?? []),
    ];
    const messages: SlackMessage[] = [...roots];
    for (const ts of this.#first(MAX_THREADS, `threads of ${channel}`, threads)) {
      const query = { channel, ts, oldest, limit: MAX_MESSAGES };
      const thread = await ask(config, signal, (client) => client.conversations.replies(query)).catch(this.#skip);
      if (thread?.has_more) this.warn(`Only ${MAX_MESSAGES} in a thread of ${channel} were read.`);
      messages.push(...(thread?.messages ?? []));
    }
    return [...new Map(messages.map((message) => [message.ts, message])).values()]
      .flatMap((message) => (isNew(message.ts) && inboundOf(message, channel, bot)) || [])
      .sort((one, other) => (one.id < other.id ? -1 : 1));
  }

  warn(cause: string): void {
    if (!this.#warned.has(cause))
      this.session.link.warn(`Messages from while Slack was not connected may be missing. ${cause}`);
    this.#warned.add(cause);
  }

  #first(max: number, what: string, ids: readonly string[]): string[] {
    const distinct = [...new Set(ids)];
    if (distinct.length > max) this.warn(`Only ${max} ${what} were read.`);
    return distinct.slice(0, max);
  }

  readonly #skip = (error: unknown): undefined => {
    if (!(error instanceof Refusal && error.failure === "permanent")) throw error;
    const { message } = error;
    if (!isRefusal(error, ...GONE)) this.warn(message);
  };
}
