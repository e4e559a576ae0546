import type { RunFilter, RunSelection } from "../../client/types.ts";

const HOUR = 3_600_000;

export const RANGES: ReadonlyMap<string, [label: string, ms: number]> = new Map([
  ["1h", ["Last hour", HOUR]],
  ["24h", ["Last 24 hours", 24 * HOUR]],
  ["7d", ["Last 7 days", 7 * 24 * HOUR]],
  ["30d", ["Last 30 days", 30 * 24 * HOUR]],
]);

const SELECTING = ["search", "status", "mode", "trigger", "agentId", "model", "channel", "chat", "since", "until"];

/** The keys of the address that narrow the list. */
export const FILTERING = [...SELECTING, "range", "finding"];

/** The gateway checks the values, and names the one that is wrong. */
const picked = (query: URLSearchParams, keys: readonly string[]): object =>
  Object.fromEntries([...query].filter(([key]) => keys.includes(key)));

/** Asked anew for each request, since a range moves with the clock. */
export function selectionOf(query: URLSearchParams): RunSelection {
  const [, ms] = RANGES.get(query.get("range") ?? "") ?? [];
  return { ...picked(query, SELECTING), ...(ms && { since: Date.now() - ms }) };
}

export const filterOf = (query: URLSearchParams): RunFilter => ({
  ...selectionOf(query),
  ...picked(query, ["finding", "sort", "order"]),
});

export const selectionKey = (query: URLSearchParams): string => JSON.stringify(picked(query, [...SELECTING, "range"]));
