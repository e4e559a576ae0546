import type { ConditionalPrice, Tier } from "@pydantic/genai-prices";
import type { Usage } from "../../run/model.ts";

/** USD per million tokens. A request with more input tokens than a tier's `start` pays that tier's price for all. */
type Rate = number | { base: number; tiers: Tier[] };

export interface Rates {
  input: Rate;
  output: Rate;
  cachedInput?: Rate;
  cacheWrite?: Rate;
  /** In USD. */
  perRequest?: number;
}

/** What a model costs. The last period that applies counts, or else the first. */
export type Tariff = { when?: ConditionalPrice["constraint"]; rates?: Rates }[];

function applies(when: Tariff[number]["when"], at: Date): boolean {
  if (!when) return true;
  if (when.type === "start_date") return at >= new Date(when.start_date);
  const { start_time: start, end_time: end } = when;
  const time = `${at.toISOString().slice(11, 19)}Z`;
  return start <= end ? time >= start && time < end : time >= start || time < end;
}

export function ratesAt(tariff: Tariff, at: Date): Rates | undefined {
  return (tariff.findLast(({ when }) => applies(when, at)) ?? tariff[0])?.rates;
}

export function costOf(usage: Usage, rates: Rates): number {
  const { inputTokens, cachedInputTokens, cacheWriteTokens = 0, outputTokens } = usage;
  const { input, output, cachedInput = input, cacheWrite = input, perRequest = 0 } = rates;
  // A negative count from a faulty server would pay back what others have spent.
  const charge = (tokens: number, rate: Rate): number =>
    Math.max(0, tokens) *
    (typeof rate === "number" ? rate : (rate.tiers.findLast(({ start }) => inputTokens > start)?.price ?? rate.base));
  const millionths =
    charge(inputTokens - cachedInputTokens - cacheWriteTokens, input) +
    charge(cachedInputTokens, cachedInput) +
    charge(cacheWriteTokens, cacheWrite) +
    charge(outputTokens, output);
  // Rounded only to shed the noise of binary fractions.
  return Number((millionths / 1e6 + perRequest).toPrecision(12));
}
