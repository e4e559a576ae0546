import type { MessagePort } from "node:worker_threads";

export const METHODS = ["readFile", "listDir", "writeFile", "fetch"] as const;

export interface Job {
  source: string;
  tools: readonly { name: string; parameters: Record<string, unknown> }[];
  /** Of the first tool. Without it, the script is only loaded and checked. */
  call?: { args: unknown };
}

export interface HostCall {
  method: (typeof METHODS)[number];
  /** A path or a URL. */
  target: string;
  content: string;
}

export type HostReply = { value: unknown } | { error: string; refused: boolean };

export interface Ending {
  outcome: "ok" | "invalid" | "denied" | "failed" | "timeout";
  text: string;
}

export type WorkerMessage =
  | { type: "started" }
  | { type: "log"; line: string }
  | { type: "call"; call: HostCall }
  | { type: "ended"; ending: Ending };

export interface WorkerData {
  job: Job;
  /** The worker sleeps on `bell` until a reply lies in `replies`. So a script cannot pile up calls. */
  replies: MessagePort;
  bell: Int32Array;
}
