import type { Masker } from "../../text/mask.ts";

/**
 * How much of a secret's start is compared. With all of it, a command could learn a secret letter by letter from
 * which of its guesses are held back.
 */
const OPENING_LENGTH = 3;

/** Output that is all openings of secrets must not pile up. */
const MAX_HELD_LENGTH = 65_536;

/** Redacts text that comes in pieces, by holding back an end that the next piece could make a secret of. */
export class StreamMask {
  #held = "";

  constructor(private readonly masker: Masker) {}

  get holding(): boolean {
    return this.#held !== "";
  }

  pass(piece: string): string {
    const text = this.#held + piece;
    let cut = text.length;
    for (let start = this.#startAcross(text, cut); start < cut; start = this.#startAcross(text, cut)) cut = start;
    if (text.length - cut > MAX_HELD_LENGTH) cut = text.length;
    this.#held = text.slice(cut);
    return this.masker.redact(text.slice(0, cut));
  }

  /** What was held back, once nothing more can come. */
  end(): string {
    const rest = this.#held;
    this.#held = "";
    return this.masker.redact(rest);
  }

  /** Where the earliest secret that may run past `cut` begins, or `cut` if none does. */
  #startAcross(text: string, cut: number): number {
    let start = cut;
    for (const form of this.masker.forms) {
      for (let at = Math.max(0, cut - form.length + 1); at < start; at++) {
        if (text[at] !== form[0]) continue;
        const found = text.slice(at, at + form.length);
        const unfinished = found.length < form.length && (!found.includes("\n") || form.includes("\n"));
        if (unfinished ? form.startsWith(found.slice(0, OPENING_LENGTH)) : found === form) start = at;
      }
    }
    return start;
  }
}
