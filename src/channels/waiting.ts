import { setTimeout as sleep } from "node:timers/promises";

/** Half a second after the first failure, doubling up to `maxMs`. */
export function backoffMs(failures: number, maxMs: number): number {
  return Math.min(500 * 2 ** (failures - 1), maxMs);
}

/** Sleeps, but returns early on an abort. */
export async function pause(ms: number, signal: AbortSignal): Promise<void> {
  await sleep(ms, undefined, { signal }).catch(() => {});
}

/** Gives `work` a signal that aborts with any of `outers`, or after `ms`. AbortSignal.any would pile up on a long-lived one. */
export async function untilAny<Result>(
  outers: readonly AbortSignal[],
  work: (signal: AbortSignal) => Promise<Result>,
  ms?: number,
): Promise<Result> {
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  const timer = ms === undefined ? undefined : setTimeout(abort, ms);
  if (outers.some(({ aborted }) => aborted)) abort();
  for (const outer of outers) outer.addEventListener("abort", abort);
  try {
    return await work(controller.signal);
  } finally {
    clearTimeout(timer);
    for (const outer of outers) outer.removeEventListener("abort", abort);
  }
}

export function within<Result>(
  ms: number,
  outer: AbortSignal,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  return untilAny([outer], work, ms);
}

/** Waits for `work`, but no longer than `ms`. The work goes on. */
export async function atMost(ms: number, work: Promise<unknown> | undefined): Promise<void> {
  let timer: NodeJS.Timeout | undefined;
  const late = new Promise((resolve) => {
    timer = setTimeout(resolve, ms);
  });
  await Promise.race([work, late]).finally(() => clearTimeout(timer));
}
