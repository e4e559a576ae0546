import type { RunEvent } from "../run/events.ts";
import type { StoredRun } from "../store/journal.ts";
import type { Traces } from "../store/traces.ts";
import type { Masker } from "../text/mask.ts";
import { maskedJson } from "../text/mask-json.ts";
import { Refusal } from "./refusal.ts";

export const EXPORT_FORMAT = "picoclaw-ts-export";

/** Rises with `EVENT_VERSION`, and with any change to the lines that an older reader would misread. */
export const EXPORT_VERSION = 1;

const WITHHELD = "(The raw response is left out, since it held a secret.)";

function masked(event: RunEvent, masker: Masker): string {
  if (!("body" in event)) return masker.prose(JSON.stringify(event));
  const { body, ...skeleton } = event;
  const said = event.type === "model.replied" ? JSON.stringify(event.body.message) : "";
  // A stream brings a secret in pieces, where no pattern finds it.
  const shown = maskedJson(said, masker) === said ? body : { ...body, response: WITHHELD };
  // Only the body is masked by key: the skeleton's `credential` is a name.
  return `${masker.prose(JSON.stringify(skeleton)).slice(0, -1)},"body":${maskedJson(JSON.stringify(shown), masker)}}`;
}

/** A run and its tasks' runs as JSONL, each parent before its tasks. A task whose text is gone is left out. */
export async function exportRun(root: StoredRun, traces: Traces, masker: Masker): Promise<string> {
  const { id } = root;
  if (!root.whole)
    throw new Refusal(
      "impossible",
      `${id} cannot be exported, because its text is not stored. \`ocdb inspect\` shows what is left.`,
    );
  const lines = [JSON.stringify({ format: EXPORT_FORMAT, version: EXPORT_VERSION, run: id })];
  const runs = [root];
  for (const run of runs) {
    for (const [position, event] of run.events.entries())
      lines.push(`{"run":${JSON.stringify(run.id)},"position":${position},"event":${masked(event, masker)}}`);
    for (const childId of await traces.descendedFrom(run.id)) {
      const child = await traces.read(childId);
      if (child?.whole && child.start.source?.kind === "parent") runs.push(child);
    }
  }
  return `${lines.join("\n")}\n`;
}
