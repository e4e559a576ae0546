/** Why a run begins. All but `message` come from the gateway itself, through the same inbox. */
export type Cause =
  | { kind: "message" }
  /** Another run has handed it this. */
  | {
      kind: "task";
      task: string;
      background: boolean;
      parent: { agentId: string; run: string; position: number; afresh: boolean };
    }
  /** A background task of this conversation has ended. `afresh` if the run that started it had no history. */
  | { kind: "result"; task: string; tool: string; afresh: boolean }
  | { kind: "job"; job: string; command: boolean }
  | { kind: "heartbeat" }
  /** Its answer stands in for the turns of `conversation` up to the run numbered `through`. */
  | { kind: "summary"; conversation: number; through: number; guests: string[] };

/** What a run hands down to the runs that it brings about, besides its principal. */
export interface Lineage {
  /** The key of the conversation where it all began. A guest's folder and the tasks' limit go by it. */
  home: string;
  /** How many tasks lie between a person or a schedule and this run. */
  depth: number;
  /** The run where it all began, whose `max_cost_usd.per_run` they share. Absent in that run itself. */
  root?: string;
  /** Nobody asked just now, so the chat is not shown the calls. */
  quiet?: boolean;
}

/** The others start afresh: what recurs would drag all its earlier runs along. */
export const hasHistory = (cause: Cause): boolean =>
  cause.kind === "message" || (cause.kind === "result" && !cause.afresh);

/** A run that nothing has handed a lineage begins one, in its own conversation. */
export function lineageOf(from: { lineage?: Lineage } | undefined, conversationKey: string): Lineage {
  return from?.lineage ?? { home: conversationKey, depth: 0 };
}
