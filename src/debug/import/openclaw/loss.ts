import { isObject } from "../../../run/messages.ts";

/** What OpenClaw leaves in place of a value that is too large or too deep. */
export function isLost(value: unknown): boolean {
  if (!isObject(value)) return value === "[Truncated]";
  // A tool's own `truncated` says that it cut its output, which the model saw as it is.
  return value.truncated === true && typeof value.reason === "string";
}

export function hasLoss(value: unknown): boolean {
  if (isLost(value)) return true;
  if (typeof value === "string") return value.endsWith("...<truncated>");
  return typeof value === "object" && value !== null && Object.values(value).some(hasLoss);
}
