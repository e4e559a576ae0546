import type { ForkRequest, RunRequest } from "../client/types.ts";
import type { StoredRun } from "../store/journal.ts";

/** What the debug service may have the gateway do. `key` is the caller's named key. Each resolves with the new run's id. */
export interface Controls {
  start(request: RunRequest, key?: string): Promise<string>;
  fork(source: StoredRun, request: ForkRequest, key?: string): Promise<string>;
}
