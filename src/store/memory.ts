import { randomUUID } from "node:crypto";

/** Each has room of its own, so that a few pictures cannot cost every chat its history. */
export type Shelf = "work" | "history" | "pictures";

const MIB = 2 ** 20;

export const ROOM: Readonly<Record<Shelf, number>> = { work: 256 * MIB, history: 64 * MIB, pictures: 64 * MIB };

/** About what an entry costs besides its content. */
export const OVERHEAD = 200;

/** Begins every reference to memory. Alone, it is one that leads nowhere. */
export const UNSTORED = "~";

export const isUnstored = (ref: string): boolean => ref.startsWith(UNSTORED);

/** Text may come back as its UTF-8. */
export type Content = string | Uint8Array;

export interface Kept {
  ref: string;
  conversation: number;
}

/** Bodies that must not reach the disk. A reference is random, so the row that holds it says nothing of the text. */
export interface Memory {
  /** Trims the shelf, unless that is `work`: most of what is there is done with, and only the store can tell which. */
  put(shelf: Shelf, conversation: number, content: Content): Promise<string>;
  get(ref: string): Promise<Content | undefined>;
  /** Those of them that are still there. */
  present(refs: readonly string[]): Promise<Set<string>>;
  drop(refs: readonly string[]): Promise<void>;
  on(shelf: Shelf): Promise<Kept[]>;
  /** Lets go of what was used longest ago, until the rest has room. */
  trim(shelf: Shelf): Promise<void>;
}

interface Held {
  conversation: number;
  content: Content;
  size: number;
}

export class ProcessMemory implements Memory {
  /** In each, what was used longest ago comes first. */
  readonly #shelves = new Map<Shelf, { held: Map<string, Held>; size: number }>();

  constructor(private readonly room = ROOM) {}

  async put(shelf: Shelf, conversation: number, content: Content): Promise<string> {
    const ref = UNSTORED + randomUUID();
    const size = Buffer.byteLength(content) + OVERHEAD;
    const place = this.#shelves.get(shelf) ?? { held: new Map<string, Held>(), size: 0 };
    this.#shelves.set(shelf, place);
    place.held.set(ref, { conversation, content, size });
    place.size += size;
    if (shelf !== "work") await this.trim(shelf);
    return ref;
  }

  async get(ref: string): Promise<Content | undefined> {
    for (const { held } of this.#shelves.values()) {
      const found = held.get(ref);
      if (!found) continue;
      held.delete(ref);
      held.set(ref, found);
      return found.content;
    }
    return undefined;
  }

  async present(refs: readonly string[]): Promise<Set<string>> {
    const shelves = [...this.#shelves.values()];
    return new Set(refs.filter((ref) => shelves.some(({ held }) => held.has(ref))));
  }

  async drop(refs: readonly string[]): Promise<void> {
    for (const ref of refs) this.#drop(ref);
  }

  async on(shelf: Shelf): Promise<Kept[]> {
    return [...(this.#shelves.get(shelf)?.held ?? [])].map(([ref, { conversation }]) => ({ ref, conversation }));
  }

  async trim(shelf: Shelf): Promise<void> {
    const place = this.#shelves.get(shelf);
    if (!place) return;
    for (const ref of place.held.keys()) {
      if (place.size <= this.room[shelf]) return;
      this.#drop(ref);
    }
  }

  #drop(ref: string): void {
    for (const place of this.#shelves.values()) {
      place.size -= place.held.get(ref)?.size ?? 0;
      place.held.delete(ref);
    }
  }
}
