import type { Link } from "../link.ts";
import type { SlackConfig } from "./api.ts";
import type { Bot } from "./inbound.ts";

/** What the parts that serve one connection share. */
export interface Session {
  config: SlackConfig;
  bot: Bot;
  link: Link;
  /** Aborts when the connection ends. */
  signal: AbortSignal;
}
