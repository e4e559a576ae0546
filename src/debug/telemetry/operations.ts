import type { Logger } from "../../log/logger.ts";
import type { EventOf, RunEvent } from "../../run/events.ts";
import type { ModelRef } from "../../run/model.ts";
import { knownName, type Recorded } from "../../run/record.ts";
import type { RunState } from "../../run/state.ts";
import { type Totals, totalsOf } from "../../run/totals.ts";
import { messageOf } from "../../text/errors.ts";

interface Ended<Kind, Event> {
  kind: Kind;
  run: string;
  position: number;
  durationMs: number;
  /** The one that ended it. */
  event: Event;
  /** After that event. */
  state: RunState;
}

export type ModelOperation = Ended<"model", EventOf<"model.replied" | "model.failed">> & { model: ModelRef };
export type ToolOperation = Ended<"tool", EventOf<"tool.finished">> & { tool: string };
export type RunOperation = Ended<"run", EventOf<"run.ended">> & { totals: Totals };

/** Something that took time and has ended. Spans and metrics are two forms of these. */
export type Operation = ModelOperation | ToolOperation | RunOperation;

/** A fork's replayed steps cost no time and no money, and have been reported with its source. */
function operationOf(
  run: string,
  events: readonly Recorded[],
  event: RunEvent,
  state: RunState,
): Operation | undefined {
  const { start, asked = start.model } = state;
  const place = { run, position: events.length - 1, state };
  if (event.replayed) return undefined;
  if (event.type === "model.replied")
    return { ...place, kind: "model", event, durationMs: event.durationMs, model: asked };
  if (event.type === "model.failed")
    return { ...place, kind: "model", event, durationMs: event.durationMs, model: event.model ?? asked };
  if (event.type === "tool.finished")
    return { ...place, kind: "tool", event, durationMs: event.durationMs ?? 0, tool: knownName(start, event.tool) };
  if (event.type !== "run.ended") return undefined;
  const totals = totalsOf({ id: run, start, events: events.filter(({ replayed }) => !replayed) });
  return { ...place, kind: "run", event, durationMs: Math.max(0, event.at - start.at), totals };
}

const skeletonOf = (event: RunEvent): Recorded => ({ ...event, body: undefined });

/** A view of runs. It needs only their events, so a run that another process began is reported whole. */
export function operationsTo(report: (operation: Operation) => void, log: Logger) {
  return (run: string, past: readonly RunEvent[]): { saw(event: RunEvent, state: RunState): void } => {
    const events = past.map(skeletonOf);
    return {
      saw(event, state) {
        events.push(skeletonOf(event));
        try {
          const operation = operationOf(run, events, event, state);
          if (operation) report(operation);
        } catch (error) {
          // Thrown on, it would put the turn down.
          log.warn("An event could not be reported", { run, event: event.type, error: messageOf(error) });
        }
      },
    };
  };
}
