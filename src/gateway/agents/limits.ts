import type { Config } from "../../config/schema.ts";

/** Low for English and about right for Chinese, so the estimate errs towards fitting. */
export const BYTES_PER_TOKEN = 3;

/** How much history fits beside the reply. */
export function historyBytes({ agents }: Config): number {
  const { context_window, max_tokens } = agents.defaults;
  const window = context_window || 4 * max_tokens;
  return Math.max(window - max_tokens, window / 2) * BYTES_PER_TOKEN;
}
