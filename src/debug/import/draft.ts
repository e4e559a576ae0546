import { hash } from "node:crypto";
import { requestOf } from "../../agent/context.ts";
import type { EventOf, NewEvent, RunEnded, RunEvent, RunStarted } from "../../run/events.ts";
import { textParts } from "../../run/messages.ts";
import type { ModelRef } from "../../run/model.ts";
import { STRANGER } from "../../run/principal.ts";
import type { RunRecord } from "../../run/record.ts";
import { apply, type RunState } from "../../run/state.ts";
import type { ToolSpec } from "../../run/tool.ts";
import { type Gap, sentencesFor } from "./gaps.ts";
import { RequestRoom } from "./limits.ts";

export interface ImportedRun extends RunRecord {
  start: EventOf<"run.started">;
  events: RunEvent[];
  /** How many of the file's entries it stands for. */
  entries: number;
}

export const digestOf = (...content: unknown[]): string => hash("sha256", JSON.stringify(content)).slice(0, 16);

export const UNKNOWN_MODEL = { name: "unknown", provider: "unknown", id: "unknown" };

export const unknownTool = (name: string): ToolSpec => ({
  name,
  description: "",
  parameters: { type: "object", additionalProperties: true },
});

/** What a run starts with where its file is silent. No channel has this name, and a stranger may do least. */
export function blankStart(at: number): EventOf<"run.started"> {
  return {
    type: "run.started",
    at,
    agentId: "main",
    trigger: { kind: "message", messageId: "", receivedAt: at },
    principal: STRANGER,
    replyTo: { channel: "(import)", chat: "" },
    model: UNKNOWN_MODEL,
    settings: { maxTokens: 8192, maxRounds: 50, maxRetries: 2, retryBackoffMs: 2000 },
    offered: [],
    withheld: [],
    body: {
      root: "",
      tools: [],
      prompt: [],
      history: [],
      input: { role: "user", parts: textParts("(The message is not in the file.)"), context: {} },
    },
  };
}

/** An imported run while it is being put together. Whatever the file lacks, it ends, and every call has a result. */
export class Draft {
  readonly #events: RunEvent[] = [];
  readonly #room = new RequestRoom();
  state: RunState;
  /** The latest time so far. */
  now: number;

  constructor(
    private readonly start: EventOf<"run.started">,
    readonly gaps: Set<Gap>,
  ) {
    this.state = apply(undefined, start);
    this.now = start.at;
  }

  /** Whether the last request has yet to be answered. */
  get asking(): boolean {
    return this.#events.findLast(({ type }) => type.startsWith("model."))?.type === "model.requested";
  }

  add(event: Exclude<NewEvent, RunStarted>, at = this.now): void {
    if (event.type.startsWith("model.") || event.type === "run.ended") this.settle();
    // A captured replay finds each reply by its round, so none may be skipped.
    const round = "round" in event && { round: this.state.round };
    const timed = { ...event, ...round, at: Math.max(at, this.start.at) };
    this.#events.push(timed);
    this.state = apply(this.state, timed);
    this.now = Math.max(this.now, at);
  }

  /** Adds the request that the run would make now. */
  ask(model: ModelRef, at?: number): void {
    this.settle();
    const request = this.#room.take(() => JSON.stringify(requestOf(this.state)));
    this.add({ type: "model.requested", round: this.state.round, model, reconstructed: true, body: { request } }, at);
  }

  /** Providers refuse a call that has no result. */
  settle(count = this.state.openCalls.length): void {
    for (const { id, name } of this.state.openCalls.slice(0, count)) {
      const body = { text: "Outcome unknown: the result is not in the imported file.", reason: "not in the file" };
      this.add({ type: "tool.finished", callId: id, tool: name, outcome: "interrupted", body });
      this.gaps.add("result");
    }
  }

  end(status: RunEnded["status"], reason: RunEnded["reason"], text: string): void {
    if (!this.state.end) this.add({ type: "run.ended", status, reason, body: { text } });
  }

  breakOff(): void {
    if (!this.state.end) this.gaps.add("unfinished");
    this.end("failed", "unfinished", "The imported file has no end for this turn.");
  }

  finished(id: string, origin: Omit<NonNullable<RunStarted["origin"]>, "gaps">, entries: number): ImportedRun {
    const start = { ...this.start, origin: { ...origin, gaps: sentencesFor(this.gaps) } };
    return { id, start, events: [start, ...this.#events], entries };
  }
}
