import type { ForkRequest, OcdtClient, RunDiff, Trace } from "../../client/index.ts";

/** A fork that has ended, beside its source. */
export interface Trial {
  trace: Trace;
  diff: RunDiff;
  /** 0 if no provider billed anything. Null if one did, at a price that is unknown. */
  spentUsd: number | null;
  /** Why it has no answer. */
  failure?: string;
}

function failureOf({ run, calls }: Trace): string | undefined {
  if (run.status === "completed") return undefined;
  // The fork's own words for this recommend options that only `replay` has.
  const unrecorded = calls.find(({ outcome, durationMs }) => outcome === "cancelled" && durationMs === null);
  if (unrecorded) return `It stopped at a call of ${unrecorded.name} that has no recorded result.`;
  // The message is written for a chat, with the provider's words in a code block. Here it gets one line.
  return run.error?.message.replace(/\s*\n(```\n?)?/g, " ").trim() ?? `It was ${run.status}.`;
}

export async function runTrial(client: OcdtClient, request: ForkRequest): Promise<Trial> {
  const { runId } = (await client.fork(request)).forkRun;
  await client.waitForRun(runId);
  const [{ trace }, { diff }] = await Promise.all([client.getTrace(runId), client.getDiff(request.sourceRunId, runId)]);
  const billed = trace.attempts.some(
    ({ replayed, outcome, inputTokens }) => !replayed && (outcome === "ok" || inputTokens !== null),
  );
  return { trace, diff, spentUsd: billed ? trace.run.spentUsd : 0, failure: failureOf(trace) };
}

export function totalUsd(amounts: readonly (number | null)[]): number | null {
  if (amounts.includes(null)) return null;
  // Rounded only to shed the noise of binary fractions.
  return Number(amounts.reduce<number>((sum, usd) => sum + (usd ?? 0), 0).toPrecision(12));
}
