import type { EventOf, PromptPart, RunEvent } from "./events.ts";
import { callsOf, sizeOf, textOf } from "./messages.ts";

/** What can be told of a body without quoting it. Sizes are in bytes of UTF-8. A stored format, like the events. */
interface Shapes {
  "run.started": {
    prompt: (Pick<PromptPart, "name" | "source"> & { bytes: number })[];
    toolsBytes: number;
    historyTurns: number;
    historyBytes: number;
    inputBytes: number;
  };
  "model.requested": { bytes: number };
  "model.replied": { textBytes: number; calls: { id: string; bytes: number }[] };
  "tool.finished": { bytes: number };
}

type Faded<Event> = Event extends RunEvent
  ? Omit<Event, "body"> & {
      body?: Event extends { body: infer Body } ? Body : undefined;
      /** Stored in place of a body that is not. */
      shape?: Event["type"] extends keyof Shapes ? Shapes[Event["type"]] : undefined;
    }
  : never;

/** An event as a reader finds it: its text may be gone. */
export type Recorded<Type extends RunEvent["type"] = RunEvent["type"]> = Faded<EventOf<Type>>;

/** A run as a reader finds it. */
export interface RunRecord {
  id: string;
  start: Recorded<"run.started">;
  events: readonly Recorded[];
}

export function eventsOf<Type extends RunEvent["type"]>({ events }: RunRecord, type: Type): Recorded<Type>[] {
  return events.filter((event) => event.type === type) as Recorded<Type>[];
}

export type RunMode = "live" | "fork" | "imported";

export function modeOf({ replay, origin }: Pick<Recorded<"run.started">, "replay" | "origin">): RunMode {
  return replay ? "fork" : origin ? "imported" : "live";
}

/** The name of the prompt's part that holds the agent's own instructions. */
export const INSTRUCTIONS = "instructions";

export function promptVersionOf({ body }: Recorded<"run.started">): string | undefined {
  return body?.prompt.find(({ name }) => name === INSTRUCTIONS)?.version;
}

const bytesOf = (text: string): number => Buffer.byteLength(text);

function measured({ type, body }: Recorded): Shapes[keyof Shapes] | undefined {
  if (!body) return undefined;
  switch (type) {
    case "run.started":
      return {
        prompt: body.prompt.map(({ name, source, text }) => ({ name, source, bytes: bytesOf(text) })),
        toolsBytes: bytesOf(JSON.stringify(body.tools)),
        historyTurns: body.history.length,
        historyBytes: body.history.reduce((sum, turn) => sum + sizeOf(turn), 0),
        inputBytes: bytesOf(textOf(body.input)),
      };
    case "model.requested":
      return { bytes: bytesOf(body.request) };
    case "model.replied":
      return {
        textBytes: bytesOf(textOf(body.message)),
        calls: callsOf(body.message).map((call) => ({ id: call.id, bytes: bytesOf(call.arguments) })),
      };
    case "tool.finished":
      return { bytes: bytesOf(body.text) };
    default:
      return undefined;
  }
}

/** The same whether or not the body is still stored. */
export function shapeOf<Event extends Recorded>(event: Event): Event["shape"] {
  return event.shape ?? measured(event);
}

/** A name that none of the run's tools has is the model's own writing, and can say anything. */
export function knownName(
  { offered, withheld, discovery }: Pick<Recorded<"run.started">, "offered" | "withheld" | "discovery">,
  tool: string,
): string {
  const known =
    offered.includes(tool) || discovery?.hidden.includes(tool) || withheld.some(({ name }) => name === tool);
  return known ? tool : "(unknown)";
}
