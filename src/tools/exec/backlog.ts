import { firstCodePoints } from "../../text/clip.ts";

const MAX_BYTES = 1_048_576;

/** Small writes share a piece, so that the list stays short. */
const PIECE_LENGTH = 4096;

/** Output that has not been read yet. When it is full, the oldest goes. */
export class Backlog {
  readonly #pieces: string[] = [];
  #bytes = 0;
  #dropped = 0;

  get bytes(): number {
    return this.#bytes;
  }

  /** False if something had to be dropped. */
  add(text: string): boolean {
    if (!text) return true;
    const joins = (this.#pieces.at(-1)?.length ?? PIECE_LENGTH) < PIECE_LENGTH;
    this.#pieces.push(joins ? this.#pieces.pop() + text : text);
    this.#bytes += Buffer.byteLength(text);
    const fits = this.#bytes <= MAX_BYTES;
    while (this.#bytes > MAX_BYTES) {
      const bytes = Buffer.byteLength(this.#pieces.shift() ?? "");
      this.#bytes -= bytes;
      this.#dropped += bytes;
    }
    return fits;
  }

  /** The oldest `count` characters, and how many bytes before them were lost. */
  take(count: number): { text: string; dropped: number } {
    let text = "";
    while (this.#pieces.length > 0 && text.length < 2 * count) text += this.#pieces.shift();
    const taken = { text: firstCodePoints(text, count), dropped: this.#dropped };
    if (taken.text.length < text.length) this.#pieces.unshift(text.slice(taken.text.length));
    this.#bytes -= Buffer.byteLength(taken.text);
    this.#dropped = 0;
    return taken;
  }
}
