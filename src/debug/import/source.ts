import type * as z from "zod/mini";
import type { ImportResult } from "../../client/types.ts";
import { isObject } from "../../run/messages.ts";
import { clip } from "../../text/clip.ts";
import { escapeControls } from "../../text/controls.ts";
import { mapLeaves, parsedJson } from "../../text/json.ts";

export interface Line {
  /** As an editor shows it. */
  number: number;
  /** Among the lines that are not blank, from 0. */
  index: number;
  value: Record<string, unknown>;
}

/** The last moment that a `Date` writes with four digits. */
export const MAX_TIME = 253_402_300_799_999;

export function timeOf(value: unknown): number | undefined {
  const time = typeof value === "string" ? Date.parse(value) : value;
  return typeof time === "number" && time >= 0 && time <= MAX_TIME ? Math.round(time) : undefined;
}

/** A JSONL text, without the configured secrets, and a tally of what in it could not be read. */
export class Source {
  readonly lines: Line[] = [];
  /** The files that stood beside it, by name. Each comes as a line `{companion, content}`. */
  readonly companions = new Map<string, unknown>();
  readonly #damage = new Map<number, string>();

  constructor(text: string, redact: (text: string) => string) {
    let index = 0;
    for (const [before, line] of text.split(/\r\n?|\n/).entries()) {
      // A byte-order mark counts as white space.
      if (!line.trim()) continue;
      // After parsing, since JSON has many spellings for one secret.
      const value = mapLeaves(parsedJson(line.trim()), (leaf) => (typeof leaf === "string" ? redact(leaf) : leaf));
      const number = before + 1;
      if (!isObject(value)) this.report(number, value === undefined ? "not valid JSON" : "not a JSON object");
      else if (typeof value.companion === "string") this.companions.set(value.companion, value.content);
      else this.lines.push({ number, index, value });
      index++;
    }
  }

  get damaged(): ImportResult["damaged"] {
    return [...this.#damage].map(([line, reason]) => ({ line, reason })).sort((a, b) => a.line - b.line);
  }

  report(line: number, reason: string): undefined {
    if (!this.#damage.has(line)) this.#damage.set(line, reason);
  }

  /** Undefined, and reported, if the line does not fit. The reason names the field and never its value. */
  parse<Value>({ number, value }: Pick<Line, "number" | "value">, schema: z.ZodMiniType<Value>): Value | undefined {
    const result = schema.safeParse(value);
    if (result.success) return result.data;
    const field = escapeControls(clip(result.error.issues[0]?.path.join(".") || "its content", 80));
    return this.report(number, `${field} is missing or not valid`);
  }
}
