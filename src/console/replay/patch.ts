import { parsedJson } from "../../text/json.ts";

type Fields = Record<string, unknown>;

const isFields = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);

function between(before: Fields, after: Fields): Fields {
  const keys = [...new Set([...Object.keys(before), ...Object.keys(after)])];
  const changed = keys.filter((key) => JSON.stringify(before[key]) !== JSON.stringify(after[key]));
  return Object.fromEntries(
    changed.map((key) => {
      const [old, value] = [before[key], after[key]];
      return [key, isFields(old) && isFields(value) ? between(old, value) : (value ?? null)];
    }),
  );
}

/** The JSON merge patch that turns the context into what was typed. */
export function patchTo(typed: string, context: Fields): Fields {
  const after = parsedJson(typed);
  if (!isFields(after)) throw new Error("The runtime context must be a JSON object.");
  return between(context, after);
}
