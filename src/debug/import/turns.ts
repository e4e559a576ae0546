import type { PromptPart, RunEnded } from "../../run/events.ts";
import { type AssistantMessage, callsOf, type ToolOutcome, type UserMessage } from "../../run/messages.ts";
import type { FinishReason, ModelFailure, ModelRef, Usage } from "../../run/model.ts";
import type { ToolSpec } from "../../run/tool.ts";
import type { Gap } from "./gaps.ts";
import { MAX_STEPS, TOO_MANY_STEPS } from "./limits.ts";
import type { Source } from "./source.ts";

/* What the readers of other programs' files agree on: a list of items, which this file groups into turns. */

export interface Attempted {
  model: ModelRef;
  startedAt?: number;
  usage?: Usage;
  costUsd?: number;
}

/** Call ids are still the file's. */
export type Content =
  | { kind: "user"; message: UserMessage; steers?: boolean }
  /** In the model's context, but no person wrote it. */
  | { kind: "note"; message: UserMessage }
  | (Attempted & { kind: "reply"; message: AssistantMessage; finish: FinishReason })
  | (Attempted & { kind: "failure"; failure: ModelFailure; error: string; aborted?: boolean })
  | {
      kind: "result";
      callId: string;
      tool: string;
      outcome: ToolOutcome;
      text: string;
      reason?: string;
      durationMs?: number;
    }
  /** The context starts anew, with the turns that reach the item at `keepFrom`. */
  | { kind: "cut"; keepFrom: number; summary?: string }
  | { kind: "other" };

export interface Place {
  line: number;
  /** Rises through the session. */
  index: number;
  /** When it ended. */
  at?: number;
  /** The id that its turn had there. */
  run?: string;
  /** As the file has it. */
  raw?: unknown;
  gaps?: Gap[];
}

export type Item<Kind extends Content["kind"] = Content["kind"]> = Extract<Content, { kind: Kind }> & Place;

export type Step = Item<"user" | "note" | "reply" | "failure" | "result">;

export interface ForeignTurn {
  /** Its first item, and the index of its last. */
  first: Place;
  last: number;
  run?: string;
  /** What changed the context since the turn before began. */
  before: Item<"note" | "cut">[];
  input?: UserMessage;
  steps: Step[];
  /** How many of the file's entries it stands for. */
  entries: number;
  gaps: Gap[];
  /** Of its messages alone. What a file tells beside them comes and goes from one export to the next. */
  identity: unknown[];
  agentId?: string;
  prompt?: PromptPart;
  offered?: string[];
  definitions?: ToolSpec[];
  /** How it ended, where its messages do not show that. */
  ending?: Pick<RunEnded, "status" | "reason">;
}

export function isAnswered({ steps }: ForeignTurn): boolean {
  const last = steps.findLast(({ kind }) => kind === "reply" || kind === "failure");
  return last?.kind === "reply" && callsOf(last.message).length === 0;
}

function continues(turn: ForeignTurn, item: Step): boolean {
  if (item.kind === "result") return true;
  if (isAnswered(turn)) return false;
  if (item.kind === "user") return item.steers ?? (item.run !== undefined && item.run === turn.run);
  return item.run === undefined || turn.run === undefined || item.run === turn.run || turn.steps.length === 0;
}

function join(turn: ForeignTurn, item: Step | Item<"cut">): void {
  turn.last = item.index;
  turn.gaps.push(...(item.gaps ?? []), ...(item.at === undefined ? ["times" as const] : []));
  if (item.kind === "cut") turn.gaps.push("compacted");
  else {
    turn.run = item.run ?? turn.run;
    turn.identity.push(item.raw);
    if (turn.identity.length === 1 && (item.kind === "user" || item.kind === "note")) turn.input = item.message;
    else turn.steps.push(item);
  }
}

const sizeOf = ({ steps }: ForeignTurn): number =>
  steps.reduce((sum, step) => sum + (step.kind === "reply" ? step.message.parts.length : 1), 0);

/** A turn that is too long is reported and left out. */
export function turnsOf(source: Source, items: readonly Item[]): ForeignTurn[] {
  const turns: ForeignTurn[] = [];
  // Only the message after them shows whether these belong to a turn or lie between two.
  let waiting: Item<"note" | "cut">[] = [];
  let carried: Item<"cut">[] = [];
  let entries = 0;
  for (const item of items) {
    entries++;
    if (item.kind === "note" || item.kind === "cut") waiting.push(item);
    if (item.kind === "note" || item.kind === "cut" || item.kind === "other") continue;
    let turn = turns.at(-1);
    if (turn && continues(turn, item)) {
      for (const each of waiting) join(turn, each);
      carried.push(...waiting.filter((each) => each.kind === "cut"));
    } else {
      const note = item.kind !== "user" && waiting.at(-1)?.kind === "note" ? waiting.pop() : undefined;
      const before = [...carried, ...waiting];
      turn = { first: note ?? item, last: item.index, before, steps: [], entries: 0, gaps: [], identity: [] };
      turns.push(turn);
      if (note) join(turn, note);
      carried = [];
    }
    join(turn, item);
    turn.entries += entries;
    [waiting, entries] = [[], 0];
  }
  const last = turns.at(-1);
  if (last) last.entries += entries;
  return turns.filter((turn) => sizeOf(turn) <= MAX_STEPS || source.report(turn.first.line, TOO_MANY_STEPS));
}
