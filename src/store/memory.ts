import { randomUUID } from "node:crypto";

/** Each has room of its own, so that a few pictures cannot cost every chat its history. */
export type Shelf = "work" | "history" | "pictures";

const MIB = 2 ** 20;

const ROOM: Readonly<Record<Shelf, number>> = { work: 256 * MIB, history: 64 * MIB, pictures: 64 * MIB };

/** About what an entry costs besides its content. */
const OVERHEAD = 200;

/** Begins every reference to memory. Alone, it is one that leads nowhere. */
export const UNSTORED = "~";

export const isUnstored = (ref: string): boolean => ref.startsWith(UNSTORED);

type Content = string | Uint8Array;

interface Held {
  conversation: number;
  content: Content;
  size: number;
}

/** Bodies that must not reach the disk. A reference is random, so the row that holds it says nothing of the text. */
export class Memory {
  /** In each, what was used longest ago comes first. */
  readonly #shelves = new Map<Shelf, { held: Map<string, Held>; size: number }>();

  constructor(private readonly room = ROOM) {}

  put(shelf: Shelf, conversation: number, content: Content): string {
    const ref = UNSTORED + randomUUID();
    const size = Buffer.byteLength(content) + OVERHEAD;
    const place = this.#shelves.get(shelf) ?? { held: new Map<string, Held>(), size: 0 };
    this.#shelves.set(shelf, place);
    place.held.set(ref, { conversation, content, size });
    place.size += size;
    // Most of what is among the work is done with, and only the store can tell which. So that is trimmed later.
    if (shelf !== "work") this.trim(shelf);
    return ref;
  }

  get(ref: string): Content | undefined {
    for (const { held } of this.#shelves.values()) {
      const found = held.get(ref);
      if (!found) continue;
      held.delete(ref);
      held.set(ref, found);
      return found.content;
    }
    return undefined;
  }

  has(ref: string): boolean {
    return [...this.#shelves.values()].some(({ held }) => held.has(ref));
  }

  drop(ref: string): void {
    for (const place of this.#shelves.values()) {
      place.size -= place.held.get(ref)?.size ?? 0;
      place.held.delete(ref);
    }
  }

  on(shelf: Shelf): { ref: string; conversation: number }[] {
    return [...(this.#shelves.get(shelf)?.held ?? [])].map(([ref, { conversation }]) => ({ ref, conversation }));
  }

  trim(shelf: Shelf): void {
    const place = this.#shelves.get(shelf);
    if (!place) return;
    for (const ref of place.held.keys()) {
      if (place.size <= this.room[shelf]) return;
      this.drop(ref);
    }
  }
}
