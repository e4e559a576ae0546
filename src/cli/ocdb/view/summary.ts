import type { DebugRun } from "../../../client/index.ts";
import { formatUsd } from "../../../text/amounts.ts";
import { dim, type Page, styled, type Text } from "./page.ts";
import { quote } from "./quotes.ts";
import { cost } from "./words.ts";

export function costOf({ costUsd, spentUsd, mode }: DebugRun): Text {
  if (mode !== "fork" || costUsd === null || costUsd === spentUsd) return cost(costUsd);
  return [cost(costUsd), dim(`, of which this fork spent ${spentUsd === null ? "nothing" : formatUsd(spentUsd)}`)];
}

/** How a run ended, and what the rules found in it. */
export function showEnding(page: Page, { answer, error, findings }: DebugRun, full: boolean | undefined): void {
  if (answer !== null) quote(page.section("Answer"), answer, full);
  if (error) quote(page.section(styled("red", "Error")), error.message, true);
  if (findings.length === 0) return;
  const list = page.section(`Findings (${findings.length})`);
  for (const { code, message } of findings) list.line([styled("yellow", code), ": ", message], styled("yellow", "! "));
}
