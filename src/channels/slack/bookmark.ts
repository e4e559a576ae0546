import { messageOf } from "../../text/errors.ts";
import type { Session } from "./session.ts";

/** A time as Slack writes it. These have one width, so they compare as strings. */
export const tsOf = (ms: number): string => (ms / 1000).toFixed(6);

export const later = (one: string, other = ""): string => [one, other].sort()[1] ?? one;

/** The `ts` up to which every message has been stored or turned down. */
export class Bookmark {
  #holds = 0;
  #reached = "";
  #writing = Promise.resolve();

  constructor(
    private readonly session: Session,
    private saved = "",
  ) {}

  reach(ts: string): void {
    this.#reached = later(this.#reached, ts);
  }

  /** Keeps the bookmark still until `work` succeeds. After a failure it stays, for the next connection to read from. */
  async heldFor(work: () => Promise<unknown>): Promise<void> {
    this.#holds++;
    await work();
    if (--this.#holds === 0) await this.save(this.#reached);
  }

  /** Never fails: a bookmark that is behind only causes repeats. */
  save(ts: string): Promise<void> {
    const { bot, link } = this.session;
    this.#writing = this.#writing
      .then(async () => {
        if (ts <= this.saved) return;
        await link.memory.setBookmark(bot.id, ts);
        this.saved = ts;
      })
      .catch((error: unknown) => link.warn(`How far Slack has been read could not be noted: ${messageOf(error)}`));
    return this.#writing;
  }
}
