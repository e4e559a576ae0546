export type Trust = "member" | "guest";

/** On whose authority a run acts. */
export interface Principal {
  id: string;
  trust: Trust;
}

/** Where a message came from, and so where its answer goes. */
export interface Address {
  /** The name of an entry in `channel_list`. */
  channel: string;
  chat: string;
  thread?: string;
  /** The message to quote, where several people talk at once. */
  quote?: string;
}
