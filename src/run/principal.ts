import type { Taint } from "./messages.ts";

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
  /** Set when `chat` is a person's id, and their direct chat has yet to be looked up. */
  byUser?: true;
}

export function samePlace(a: Address, b: Address): boolean {
  return a.channel === b.channel && a.chat === b.chat && a.thread === b.thread;
}

/** The channel of the console's playground. Each of its conversations is a chat. */
export const PLAYGROUND = "debug-playground";

/** Whoever has this machine's command line and files. */
export const OPERATOR: Principal = { id: "operator", trust: "member" };

const KEY = "key:";

/** Whoever calls the debug service: the holder of the named key, or without one the operator. */
export const principalOfKey = (name: string | undefined): Principal =>
  name ? { id: KEY + name, trust: "member" } : OPERATOR;

export const keyOf = ({ id }: Principal): string | undefined => (id.startsWith(KEY) ? id.slice(KEY.length) : undefined);

/** Whoever made a job that PicoClaw ran for anyone, in a chat that names no one person. */
export const STRANGER: Principal = { id: "unknown", trust: "guest" };

/** The marks on text that `writer` left, such as a job or a task's result, when `reader` comes to it. */
export function marksOn(taints: readonly Taint[], writer: Principal, reader: Principal): Taint[] {
  return writer.trust === "guest" && writer.id !== reader.id ? [...taints, "guest"] : [...taints];
}
