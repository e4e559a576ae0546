import { formatSize } from "../../text/amounts.ts";

/** A line, an object or a list costs far more memory than its few bytes. */
export const MAX_LINES = 200_000;
export const MAX_BRACKETS = 4_000_000;

/** Entries and calls of one run. Folding a run takes time by the square of their number. */
export const MAX_STEPS = 5000;

export const TOO_MANY_STEPS = `the turn that begins here has more than ${MAX_STEPS.toLocaleString("en")} steps`;

const MAX_REQUESTS_BYTES = 16 * 1024 * 1024;

/** Each request repeats all before it, so a long run's would outgrow any file. A replay needs none of them. */
export class RequestRoom {
  #left = MAX_REQUESTS_BYTES;

  /** The request if there is room for it, and else a note. Once it is full, none is written. */
  take(write: () => string): string {
    const request = this.#left > 0 ? write() : undefined;
    this.#left -= Buffer.byteLength(request ?? "");
    if (request !== undefined && this.#left >= 0) return request;
    return `(This request is left out, since the requests come to more than ${formatSize(MAX_REQUESTS_BYTES)}.)`;
  }
}
