import type { Transport } from "./transport.ts";

export interface RoleState {
  /** As the configuration names it. */
  model: string | null;
  /** Whether it is set up in full. Its server has not been asked. */
  usable: boolean;
  /** Why a model that is named cannot be used. */
  problem: string | null;
}

/** The vectors that `memory_search` keeps. */
export interface MemoryIndexState {
  /** What they were made with, as `<provider>/<id>`. Null while there are none, and so is `size`. */
  model: string | null;
  /** How many numbers each has. */
  size: number | null;
  passages: number;
  /** Why searches go by full text until the index is rebuilt. */
  mismatch: string | null;
}

export interface RolesState {
  roles: Record<"ocr" | "drawing" | "transcription" | "embedding", RoleState>;
  index: MemoryIndexState;
}

/** The models that do something other than answer. */
export class RolesApi {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  get(): Promise<RolesState> {
    return this.#transport.json("roles", "/api/roles");
  }

  /** `text` is empty if no speech was heard. */
  transcribe(audio: Blob, signal?: AbortSignal): Promise<{ text: string }> {
    return this.#transport.json("text", "/api/transcribe", { body: audio, signal });
  }

  /** Resolves when all notes are embedded. */
  rebuildIndex(): Promise<{ index: MemoryIndexState }> {
    return this.#transport.json("index", "/api/memory/rebuild", { body: {} });
  }
}
