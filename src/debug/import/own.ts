import * as z from "zod/mini";
import { part } from "../../agent/prompt.ts";
import type { EventOf, RunEvent } from "../../run/events.ts";
import { isObject } from "../../run/messages.ts";
import { EXPORT_FORMAT, EXPORT_VERSION } from "../export.ts";
import { Refusal } from "../refusal.ts";
import { blankStart, Draft, digestOf, type ImportedRun } from "./draft.ts";
import { EventSchema } from "./event-schema.ts";
import { type Gap, gapsIn } from "./gaps.ts";
import type { Line, Source } from "./source.ts";

const Entry = z.object({
  run: z.string().check(z.maxLength(100)),
  position: z.int().check(z.gte(0)),
  event: EventSchema,
});

type Entry = z.output<typeof Entry> & { line: number };

export const isExportLine = ({ value }: Line): boolean =>
  value.format === EXPORT_FORMAT || (typeof value.run === "string" && isObject(value.event));

function checkVersion({ value: { version } }: Line): void {
  if (typeof version === "number" && version > EXPORT_VERSION)
    throw new Refusal(
      "invalid",
      `The export has version ${version}, and this installation reads up to ${EXPORT_VERSION}. Upgrade picoclaw-ts.`,
    );
}

/** By run, in the file's order. Nothing may follow a run's end, or stand in another event's place. */
function entriesIn(source: Source, lines: readonly Line[]): Map<string, Entry[]> {
  const runs = new Map<string, Entry[]>();
  for (const line of lines) {
    const entry = source.parse(line, Entry);
    if (!entry) continue;
    const { run, position, event } = entry;
    const entries = runs.get(run) ?? [];
    const last = entries.at(-1);
    const follows = !last || (position > last.position && last.event.type !== "run.ended");
    if (!follows || (position === 0) !== (event.type === "run.started")) {
      source.report(line.number, "the event is repeated or out of order");
      continue;
    }
    entries.push({ ...entry, line: line.number });
    runs.set(run, entries);
  }
  return runs;
}

/** `ids` has the new names of the runs before it, so a file can point neither at a run of ours nor in a circle. */
function adopted(start: EventOf<"run.started">, ids: ReadonlyMap<string, string>, gaps: Set<Gap>): typeof start {
  const { source, trigger, body } = start;
  const parent = source?.kind === "parent" ? ids.get(source.run) : undefined;
  if (source && !parent) gaps.add(source.kind);
  for (const gap of gapsIn(start.origin?.gaps ?? [])) gaps.add(gap);
  return {
    ...start,
    source: source && parent ? { ...source, run: parent } : undefined,
    trigger: trigger.kind === "task" ? { ...trigger, parent: { ...trigger.parent, run: parent ?? "" } } : trigger,
    body: {
      ...body,
      root: "",
      // `--prompt-version` finds a text by its version, which a file must not be able to claim for another.
      prompt: body.prompt.map(({ name, text, source }) => part(name, text, source)),
      files: body.files?.map((file) => ({ ...file, ref: "" })),
    },
  };
}

function draftOf(entries: readonly Entry[], ids: ReadonlyMap<string, string>): Draft {
  const events: RunEvent[] = entries.map(({ event }) => event);
  const [first] = events;
  const gaps = new Set<Gap>(["masked", "delivery"]);
  if (entries.some(({ position }, index) => position !== index)) gaps.add("damaged");
  if (first?.type !== "run.started") gaps.add("question").add("prompt").add("offered");
  const draft = new Draft(first?.type === "run.started" ? adopted(first, ids, gaps) : blankStart(first?.at ?? 0), gaps);
  for (const event of events) if (event.type !== "run.started") draft.add(event, event.at);
  draft.breakOff();
  return draft;
}

function runsIn(source: Source, lines: readonly Line[]): ImportedRun[] {
  const runs = [...entriesIn(source, lines)];
  // Of the whole tree: a task that was stored under an earlier export of its parent could not be this one's child.
  const digest = digestOf(runs.map(([run, entries]) => [run, entries.map(({ event }) => digestOf(event))]));
  const ids = new Map<string, string>();
  return runs.map(([run, entries]) => {
    const id = `run-${digestOf(digest, run)}`;
    const draft = draftOf(entries, ids);
    ids.set(run, id);
    return draft.finished(id, { format: "export", run }, entries.length);
  });
}

/** Files that were joined end to end hold an export for each header. */
export function readExports(source: Source): ImportedRun[][] {
  const exports: Line[][] = [[]];
  for (const line of source.lines) {
    if (line.value.format === EXPORT_FORMAT) {
      checkVersion(line);
      exports.push([]);
    } else exports.at(-1)?.push(line);
  }
  return exports.map((lines) => runsIn(source, lines)).filter((runs) => runs.length > 0);
}
