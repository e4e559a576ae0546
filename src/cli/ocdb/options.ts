import { InvalidArgumentError, Option } from "commander";
import type { DebugRun } from "../../client/index.ts";

/** Reads an argument. What it throws follows "option '…' argument '…' is invalid." */
type Parser<Value> = (given: string) => Value;

export interface JsonFlag {
  json?: boolean;
}

export function invalid(why: string): never {
  throw new InvalidArgumentError(why);
}

/** It goes into a path, where an empty one or `..` would name another route. */
export const id: Parser<string> = (given) =>
  /^[\w-]+$/.test(given) ? given : invalid("An id has only letters, digits and dashes.");

export const word: Parser<string> = (given) => (given.trim() ? given : invalid("It is empty."));

export const upTo =
  (max: number): Parser<number> =>
  (given) =>
    /^\d+$/.test(given) && Number(given) >= 1 && Number(given) <= max
      ? Number(given)
      : invalid(`Give a whole number from 1 to ${max}.`);

/** The most that the service lists at once. */
export const runCount = upTo(1000);

export const usd: Parser<number> = (given) =>
  /^\d*\.?\d+$/.test(given) && Number(given) > 0 ? Number(given) : invalid("Give US dollars above 0, such as 0.50.");

export const repeated =
  <Value>(parse: Parser<Value>) =>
  (given: string, before: Value[] = []): Value[] => [...before, parse(given)];

const TRIGGERS: DebugRun["trigger"][] = ["message", "task", "result", "job", "heartbeat", "summary"];

export const triggerOption = (): Option =>
  new Option("--trigger <trigger>", "only runs that this started").choices(TRIGGERS);
