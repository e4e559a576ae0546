import { listAt, textAt } from "../../../workspace/picoclaw/messages.ts";
import { MAX_STEPS, TOO_MANY_STEPS } from "../limits.ts";
import type { ForeignSession } from "../runs.ts";
import { type Line, type Source, timeOf } from "../source.ts";
import { type ForeignTurn, turnsOf } from "../turns.ts";
import { briefer } from "./briefing.ts";
import { itemsOf, turnsIn } from "./entries.ts";
import { Event, type TraceEvent, withRuntime } from "./runtime.ts";
import { messagesIn } from "./sidecar.ts";

const NEWEST_VERSION = 1;

const MESSAGES = ["user.message", "assistant.message", "tool.result"];

export const isTrajectoryLine = ({ value }: Line): boolean => value.traceSchema === "openclaw-trajectory";

function groupedBy(events: readonly TraceEvent[], key: string): Map<string, TraceEvent[]> {
  const groups = new Map<string, TraceEvent[]>();
  for (const event of events) {
    const name = textAt(event, key);
    if (!groups.get(name)?.push(event)) groups.set(name, [event]);
  }
  return groups;
}

/** A transcript event is a session's entry in another envelope. */
function entryOf({ type, data, entryId, ts, line, index }: TraceEvent): Line {
  const kind = MESSAGES.includes(type) ? "message" : type.replace(/^session\./, "");
  return {
    number: line,
    index,
    value: { ...data, type: kind, id: type === "tool.call" ? "" : entryId, timestamp: ts },
  };
}

/** Older transcripts name no run, so there it is the one that was under way at the time. */
function runtimeOf(turn: ForeignTurn, runs: ReadonlyMap<string, TraceEvent[]>): TraceEvent[] {
  if (turn.run !== undefined) return runs.get(turn.run) ?? [];
  const { at = 0 } = turn.steps[0] ?? turn.first;
  return [...runs.values()].find((events) => at >= (events[0]?.at ?? 0) && at <= (events.at(-1)?.at ?? 0)) ?? [];
}

function sidecarTurns(source: Source, runs: ReadonlyMap<string, TraceEvent[]>): ForeignTurn[] {
  const turns = [...runs].flatMap(([run, events]) =>
    turnsOf(source, messagesIn(events)).map((turn) => ({ ...turn, run, entries: 0 })),
  );
  // Only the latest events are kept, so the first turn in the file need not be the session's first.
  const [events = []] = runs.values();
  if (events.some(({ data }) => listAt(data, "messages").length > 0))
    for (const { gaps } of turns) gaps.push("history");
  return turns;
}

function sessionOf(source: Source, written: readonly TraceEvent[]): ForeignSession {
  // A sidecar's numbers start again with each attempt, and its lines are in order anyway.
  const numbered = new Set(written.map(({ seq }) => seq)).size === written.length;
  const ordered = numbered ? written.toSorted((a, b) => (a.seq ?? 0) - (b.seq ?? 0)) : written;
  const events = ordered.map((event, index) => ({ ...event, index }));
  const sources = groupedBy(events, "source");
  const runs = groupedBy(sources.get("runtime") ?? [], "runId");
  for (const [run, events] of runs) {
    if (events.length <= MAX_STEPS) continue;
    source.report(events[0]?.line ?? 0, TOO_MANY_STEPS);
    runs.delete(run);
  }
  const told = turnsIn(source, itemsOf(source, (sources.get("transcript") ?? []).map(entryOf)));
  const brief = briefer(source);
  const agentId = /^agent:([^:]+)/.exec(textAt(events[0], "sessionKey"))?.[1];
  const turns = (told.length > 0 ? told : sidecarTurns(source, runs)).map((turn) => {
    const runtime = runtimeOf(turn, runs);
    // Where a run went on after its answer, its events count once.
    runs.delete(textAt(runtime[0], "runId"));
    if (runtime.length === 0) turn.gaps.push("attempts");
    return brief(withRuntime({ ...turn, agentId, entries: turn.entries + runtime.length }, runtime), runtime);
  });
  const newer = events.some(({ schemaVersion }) => Number(schemaVersion) > NEWEST_VERSION);
  return { format: "openclaw-trajectory", turns, gaps: newer ? ["newer"] : [] };
}

export function readTrajectories(source: Source): ForeignSession[] {
  const events = source.lines.flatMap((line) => {
    const event = source.parse(line, Event);
    return event ? [{ ...event, line: line.number, index: line.index, at: timeOf(event.ts) ?? 0 }] : [];
  });
  return [...groupedBy(events, "sessionId").values()].map((each) => sessionOf(source, each));
}
