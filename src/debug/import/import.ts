import { setImmediate } from "node:timers/promises";
import type { ImportResult } from "../../client/types.ts";
import type { Traces } from "../../store/traces.ts";
import type { Masker } from "../../text/mask.ts";
import { readRuns } from "./read.ts";

/** One commit a run, so an import that is cut off is completed by the next. */
export async function importRuns(text: string, traces: Pick<Traces, "add">, masker: Masker): Promise<ImportResult> {
  const { batches, damaged } = await readRuns(text, masker.redact);
  const runIds = new Set<string>();
  let imported = 0;
  for (const runs of batches) {
    let key: string | undefined;
    for (const run of runs) {
      // By the first run, so that a session that has grown shares its text with its earlier import.
      key ??= `import:${run.id.replace("run-", "")}`;
      if ((await traces.add(key, run)) !== undefined) imported += run.entries;
      runIds.add(run.id);
      // SQLite answers without yielding, and chats must not wait for a long session.
      await setImmediate();
    }
  }
  return { imported, runIds: [...runIds], damaged };
}
