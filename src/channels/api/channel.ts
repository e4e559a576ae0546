import { randomUUID } from "node:crypto";
import type { Channel } from "../channel.ts";

export const API_CHANNEL = "debug-api";

/** The place of runs that were started through the debug service. Their callers read the answer from the run. */
export const apiChannel: Channel = {
  name: API_CHANNEL,
  type: API_CHANNEL,
  maxLength: Number.POSITIVE_INFINITY,
  pace: { overall: 0, perChat: () => 0 },
  listen: async () => {},
  send: async () => randomUUID(),
  edit: async () => {},
};
