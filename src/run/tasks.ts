import type { Taint } from "./messages.ts";
import type { Principal } from "./principal.ts";

/** Work for a run of its own, which starts with no history. */
export interface Assignment {
  agentId: string;
  prompt: string;
  label?: string;
  /** The caller goes on, and the result comes to its conversation as a message. */
  background: boolean;
}

export interface Task {
  /** The id of the call that started it. */
  id: string;
  status: "running" | "completed" | "failed" | "cancelled";
  by: Principal;
  startedAt: number;
  endedAt?: number;
  /** Absent if the text is no longer stored. */
  title?: string;
  result?: { text: string; taints: Taint[] };
}

export interface TaskList {
  /** A conversation's background tasks: the running ones, then the newest. */
  of(home: string): Promise<Task[]>;
}
