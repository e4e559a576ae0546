import type { ToolCallDiff, TraceCall } from "../../../client/index.ts";
import type { Page } from "./page.ts";
import { quoteChange } from "./quotes.ts";
import { size, state } from "./words.ts";

const stored = (text: string | null, bytes: number | null): string | null =>
  text ?? (bytes === null ? null : `(${size(bytes)}, not stored)`);

const asked = (call: TraceCall | null): string | null =>
  call && `${call.name} ${stored(call.arguments, call.argumentsBytes) ?? ""}`;

function showResults(page: Page, a: TraceCall, b: TraceCall, full: boolean | undefined): void {
  if (a.outcome !== b.outcome) page.line([state(a.outcome), " → ", state(b.outcome)]);
  const [ofA, ofB] = [stored(a.result, a.resultBytes), stored(b.result, b.resultBytes)];
  if (ofA !== ofB) quoteChange(page, ofA, ofB, full);
}

export function showCallChange(page: Page, { index, name, reason, a, b }: ToolCallDiff, full?: boolean): void {
  page.line(`[${index}] ${name}: ${reason}`);
  const under = page.indented.indented;
  if (a && b && reason === "result differs") showResults(under, a, b, full);
  else quoteChange(under, asked(a), asked(b), full);
}
