import { part } from "../../../agent/prompt.ts";
import type { EventOf, RunEvent, RunStarted } from "../../../run/events.ts";
import type { ToolCall } from "../../../run/messages.ts";
import { keyOf, OPERATOR, STRANGER } from "../../../run/principal.ts";
import { blankStart, Draft, unknownTool } from "../draft.ts";
import { type Gap, gapsIn } from "../gaps.ts";
import type { Source } from "../source.ts";

/* Makes an exported run one of ours: it points at nothing here, and its events are in an order that a fork can go on from. */

export interface Entry {
  line: number;
  position: number;
  event: RunEvent;
}

type Start = EventOf<"run.started">;

function triggerOf({ trigger }: Start, parent = ""): RunStarted["trigger"] {
  if (trigger.kind === "task") return { ...trigger, parent: { ...trigger.parent, run: parent } };
  return trigger.kind === "summary" ? { ...trigger, conversation: 0, through: 0 } : trigger;
}

/** `ids` has the new names of the runs before it, so a file can point neither at a run of ours nor in a circle. */
function adopted(start: Start, rounds: number, ids: ReadonlyMap<string, string>, gaps: Set<Gap>): Start {
  const { source, principal, settings, body } = start;
  const parent = source?.kind === "parent" ? ids.get(source.run) : undefined;
  if (source && !parent) gaps.add(source.kind);
  for (const gap of gapsIn(start.origin?.gaps ?? [])) gaps.add(gap);
  const { maxRounds, maxRetries, retryBackoffMs } = blankStart(0).settings;
  return {
    ...start,
    source: source && parent ? { ...source, run: parent } : undefined,
    trigger: triggerOf(start, parent),
    // These names mean somebody else here. A platform's id does not, and `picoclaw forget` goes by it.
    principal:
      principal.id === OPERATOR.id || keyOf(principal) !== undefined ? { ...principal, id: STRANGER.id } : principal,
    // A file does not get to say how often a provider of ours is asked.
    settings: { ...settings, maxRetries, retryBackoffMs, maxRounds: Math.min(settings.maxRounds, maxRounds + rounds) },
    body: {
      ...body,
      root: "",
      // `--prompt-version` finds a text by its version, which a file must not be able to claim for another.
      prompt: body.prompt.map(({ name, text, source }) => part(name, text, source)),
      files: body.files?.map((file) => ({ ...file, ref: "" })),
    },
  };
}

/** Stands in for a first line that is lost. A fork can reuse the result only of a tool that is on offer. */
function startFor(entries: readonly Entry[]): Start {
  const blank = blankStart(entries[0]?.event.at ?? 0);
  const offered = [...new Set(entries.flatMap(({ event }) => ("tool" in event ? [event.tool] : [])))];
  return { ...blank, offered, body: { ...blank.body, tools: offered.map(unknownTool) } };
}

/** Stands in for a reply whose line is lost, with the calls that the events after it speak of. */
function addLostReply(draft: Draft, following: readonly Entry[]): void {
  const calls = new Map<string, ToolCall>();
  for (const { event } of following) {
    if (event.type.startsWith("model.")) break;
    if ("callId" in event)
      calls.set(event.callId, { type: "tool_call", id: event.callId, name: event.tool, arguments: "{}" });
  }
  const message = { role: "assistant" as const, parts: [...calls.values()] };
  draft.add({ type: "model.replied", round: 0, durationMs: 0, finish: "stop", body: { message, response: "" } });
  draft.gaps.add("call");
}

/** Whether the event can come next. Calls are dealt with one at a time, so an event of one ends those before it. */
function makeWay(draft: Draft, event: RunEvent, following: () => readonly Entry[]): boolean {
  const { asked, start, round, openCalls } = draft.state;
  if (event.type === "file.received") return round === 0 && openCalls.length === 0;
  if (event.type === "model.replied" && !draft.asking) draft.ask(asked ?? start.model);
  if (!("callId" in event)) return true;
  if (draft.asking) addLostReply(draft, following());
  const index = draft.state.openCalls.findIndex(({ id }) => id === event.callId);
  if (index > 0) draft.settle(index);
  return index >= 0;
}

export function restored(source: Source, entries: readonly Entry[], ids: ReadonlyMap<string, string>): Draft {
  const first = entries[0]?.event;
  const gaps = new Set<Gap>(["masked", "delivery"]);
  if (entries.some(({ position }, index) => position !== index)) gaps.add("damaged");
  if (first?.type !== "run.started") gaps.add("question").add("prompt").add("offered").add("schemas");
  const rounds = entries.filter(({ event }) => event.type === "model.replied").length;
  const draft = new Draft(first?.type === "run.started" ? adopted(first, rounds, ids, gaps) : startFor(entries), gaps);
  for (const [index, { line, event }] of entries.entries()) {
    if (event.type === "run.started") continue;
    if (makeWay(draft, event, () => entries.slice(index))) draft.add(event, event.at);
    else {
      source.report(line, "the event does not fit those before it");
      gaps.add("damaged");
    }
  }
  draft.breakOff();
  return draft;
}
