import type { StreamingSettings } from "../../run/events.ts";
import type { Masker } from "../../text/mask.ts";

/** Each draft is masked and parsed whole, which is too much to do for every token. */
const MIN_THROTTLE_MS = 100;

/** Turns a reply's many small pieces into a few drafts. The first goes at once. */
export class Drafts {
  #text?: () => string;
  #shown = "";
  #timer?: NodeJS.Timeout;

  constructor(
    private readonly settings: StreamingSettings,
    private readonly masker: Masker,
    private readonly show: (markdown: string) => void,
  ) {}

  writing(text: () => string): void {
    this.#text = text;
    if (!this.#timer) this.#look();
  }

  /** The reply is over, one way or another. */
  reset(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#text = undefined;
    this.#shown = "";
  }

  #look(): void {
    this.#timer = undefined;
    const text = this.#text?.();
    this.#text = undefined;
    if (!text) return;
    const draft = this.masker.unfinished(text).trimEnd();
    const due = draft.length - this.#shown.length >= (this.#shown ? Math.max(1, this.settings.minGrowth) : 1);
    this.#timer = setTimeout(() => this.#look(), Math.max(MIN_THROTTLE_MS, due ? this.settings.throttleMs : 0));
    if (!due) return;
    this.#shown = draft;
    this.show(draft);
  }
}
