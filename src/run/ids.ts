import { randomInt } from "node:crypto";

const ALPHABET = "0123456789abcdefghijklmnopqrstuvwxyz";

function randomText(length: number): string {
  return Array.from({ length }, () => ALPHABET[randomInt(ALPHABET.length)]).join("");
}

export function newId(kind: string): string {
  return `${kind}-${randomText(16)}`;
}

export const newRunId = (kind: "run" | "fork" = "run"): string => newId(kind);

/** Nine letters and digits: the one form that every provider accepts. */
export function newCallId(): string {
  return randomText(9);
}
