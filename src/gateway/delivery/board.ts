import { once } from "node:events";
import type { ToolFeedback } from "../../bus/messages.ts";
import { backoffMs, pause } from "../../channels/waiting.ts";
import type { ProgressMessage } from "../../store/progress-messages.ts";
import type { RichText } from "../../text/rich.ts";
import { fitTogether, type Look, msToNextTick, renderProgress } from "../feedback/render.ts";
import { asChannelError, type Urgency } from "./courier.ts";
import { type DeliveryParts, insist, MAX_BACKOFF_MS, markedIf, roomIn } from "./parts.ts";

/** Each may have left a copy in the chat. */
const MAX_UNKNOWN_SENDS = 3;

/** Short, since progress is worth little once it is late. */
const MAX_SEND_BACKOFF_MS = 8000;

type Stretch = Omit<ProgressMessage, "messageId">;

interface Post extends ProgressMessage {
  /** What the chat shows, as JSON. Undefined when that is not known. */
  shown?: string;
  state: "idle" | "editing" | "gone";
}

/** Keeps one run's messages in a chat true to its newest feedback. */
export class Board {
  #feedback: ToolFeedback;
  readonly #posts: Post[] = [];
  /** The first notice that is neither sent nor dropped. */
  #next = 0;
  /** Notices below this may be in the chat without our knowing. */
  #doubtful: number;
  #sending = 0;
  #unknownSends = 0;
  #tick?: NodeJS.Timeout;
  #restoring?: Promise<void>;

  constructor(
    private readonly parts: DeliveryParts,
    feedback: ToolFeedback,
    private readonly onClosed: () => void,
  ) {
    this.#feedback = feedback;
    this.#doubtful = feedback.earlier;
    if (feedback.earlier > 0) {
      this.#restoring = this.#restore(Boolean(feedback.ended));
      parts.spawn(async () => this.#restoring);
    }
  }

  get hasUnsent(): boolean {
    return this.#next < this.#feedback.notices.length;
  }

  update(feedback: ToolFeedback): void {
    this.#feedback = feedback;
    this.#refresh();
  }

  /** Sends the notices that are not in the chat yet, in order. Returns soon after `giveUp`, whatever the platform does. */
  async sendUnsent(urgency: Urgency): Promise<void> {
    const { courier, spawn, stop } = this.parts;
    const { giveUp, hurry } = urgency;
    await this.#restoring;
    let failures = 0;
    let heldUp = false;
    this.#unknownSends = 0;
    while (this.hasUnsent && this.#unknownSends < MAX_UNKNOWN_SENDS) {
      stop.throwIfAborted();
      if (await courier.turn(this.#feedback.to, "notice", urgency)) heldUp = true;
      if (giveUp.aborted) break;
      // A progress message that may still grow shares with nothing: it would fold the model's own words away.
      const { separate, ended } = this.#feedback;
      const sending = this.#send(this.#take(heldUp && (separate || (hurry.aborted && Boolean(ended)))), giveUp);
      spawn(async () => void (await sending));
      const result = await Promise.race([sending, once(giveUp, "abort")]);
      heldUp = result === "paused";
      if (result === "sent") failures = 0;
      if (result === "failed") await pause(backoffMs(++failures, MAX_SEND_BACKOFF_MS), giveUp);
    }
    this.#drop(
      this.#feedback.notices.length - this.#next,
      giveUp.aborted ? "the answer waited 3 s" : "the sends failed",
    );
    this.#next = Math.max(this.#next, this.#feedback.notices.length);
    this.#refresh();
  }

  async #restore(ended: boolean): Promise<void> {
    const stored = await insist(this.parts, () => this.parts.store.progressMessages.of(this.#feedback.run));
    for (const message of stored) {
      this.#posts.push({ ...message, state: "idle" });
      this.#next = message.firstNotice + message.notices;
    }
    // The answer may be in the chat already, and a notice must not come below it.
    if (ended) this.#next = this.#feedback.notices.length;
    this.#restoring = undefined;
    this.#refresh();
  }

  /** The next notice; or, if they may `share`, as many as fit in one message. */
  #take(share: boolean): Stretch {
    const { notices } = this.#feedback;
    const firstNotice = this.#next++;
    while (share && this.hasUnsent && fitTogether(notices.slice(firstNotice, this.#next + 1).flat(), this.#look(false)))
      this.#next++;
    return { firstNotice, notices: this.#next - firstNotice, possibleRepeat: firstNotice < this.#doubtful };
  }

  /** Goes on after the answer has stopped waiting, so that a message that lands late is still known and closed. */
  async #send(stretch: Stretch, giveUp: AbortSignal): Promise<"sent" | "paused" | "failed"> {
    const { courier, store } = this.parts;
    const { run, to } = this.#feedback;
    const text = this.#textOf(stretch);
    this.#sending++;
    try {
      const sent = await courier.send(to, text, "notice", this.#unknownSends).catch(asChannelError);
      if (typeof sent === "string") {
        const message = { ...stretch, messageId: sent };
        await insist(this.parts, () => store.progressMessages.add(run, to.channel, message));
        this.#posts.push({ ...message, shown: JSON.stringify(text), state: "idle" });
        this.#unknownSends = 0;
        return "sent";
      }
      if (sent.failure === "unknown") {
        this.#doubtful = Math.max(this.#doubtful, this.#next);
        this.#unknownSends++;
      }
      if (giveUp.aborted || sent.failure === "permanent" || sent.failure === "markup")
        this.#drop(stretch.notices, sent.message);
      else this.#next = stretch.firstNotice;
      return sent.retryAfterMs === undefined ? "failed" : "paused";
    } finally {
      this.#sending--;
      this.#refresh();
    }
  }

  #drop(count: number, reason: string): void {
    const { run, to } = this.#feedback;
    if (count > 0)
      this.parts.log.warn("Dropped tool feedback", { count, reason, channel: to.channel, chat_id: to.chat, run });
  }

  #look(last: boolean): Look {
    const { separate, ended } = this.#feedback;
    return { separate, ended: last ? ended : undefined, now: Date.now(), maxLength: roomIn(this.parts.courier) };
  }

  #textOf({ firstNotice, notices: count, possibleRepeat }: Stretch): RichText {
    const { notices } = this.#feedback;
    const end = firstNotice + count;
    return markedIf(
      possibleRepeat,
      renderProgress(notices.slice(firstNotice, end).flat(), this.#look(end >= notices.length)),
    );
  }

  #isStale(post: Post): boolean {
    return post.shown !== JSON.stringify(this.#textOf(post));
  }

  #refresh(): void {
    const { spawn, store, stop } = this.parts;
    const { run, notices, separate, ended } = this.#feedback;
    clearTimeout(this.#tick);
    if (this.#restoring || stop.aborted) return;
    for (const post of this.#posts) {
      if (post.state !== "idle" || !this.#isStale(post)) continue;
      post.state = "editing";
      spawn(() => this.#edit(post));
    }
    const tickIn = separate || ended ? undefined : msToNextTick(notices.at(-1) ?? [], Date.now());
    if (tickIn !== undefined) this.#tick = setTimeout(() => this.#refresh(), tickIn).unref();
    if (!ended || this.hasUnsent || this.#sending > 0 || this.#posts.some(({ state }) => state === "editing")) return;
    this.onClosed();
    if (this.#posts.splice(0).length > 0) spawn(() => insist(this.parts, () => store.progressMessages.close(run)));
  }

  /** One edit is in flight per message, and its text is worked out after the wait, so the newest always wins. */
  async #edit(post: Post): Promise<void> {
    const { courier, log, stop } = this.parts;
    const { run, to } = this.#feedback;
    for (let failures = 0; post.state === "editing" && this.#isStale(post); ) {
      await courier.turn(to, "edit");
      stop.throwIfAborted();
      const text = this.#textOf(post);
      const error = await courier.edit(to, post.messageId, text).catch(asChannelError);
      post.shown = error ? undefined : JSON.stringify(text);
      if (!error) continue;
      log.warn("A progress message could not be edited", {
        channel: to.channel,
        chat_id: to.chat,
        error: error.message,
        run,
      });
      if (error.failure === "permanent" || error.failure === "markup") post.state = "gone";
      else if (error.retryAfterMs === undefined) await pause(backoffMs(++failures, MAX_BACKOFF_MS), stop);
    }
    if (post.state === "editing") post.state = "idle";
    this.#refresh();
  }
}
