import type { Controls, PlaygroundControls } from "../../debug/controls.ts";
import type { LiveFeed } from "../../debug/live.ts";
import type { Logger } from "../../log/logger.ts";
import type { Store } from "../../store/store.ts";
import type { Masker } from "../../text/mask.ts";
import type { Names } from "./guards.ts";
import type { Route } from "./route.ts";

export interface DebugParts {
  token: string;
  /** The names that it answers to, besides the loopback's and the address that a request came in at. */
  names: Names;
  version: string;
  keepsBodies: boolean;
  store: Pick<Store, "traces" | "keys" | "catalogue">;
  controls: Controls;
  playground: PlaygroundControls;
  /** Routes that come ready made. */
  services: readonly Route[];
  feed: LiveFeed;
  metrics?(): Promise<{ type: string; text: string }>;
  masker: Masker;
  log: Logger;
}
