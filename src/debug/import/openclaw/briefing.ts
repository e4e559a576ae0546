import { part } from "../../../agent/prompt.ts";
import { valueAt } from "../../../config/files.ts";
import { isObject, type JsonObject, objectOr } from "../../../run/messages.ts";
import { INSTRUCTIONS } from "../../../run/record.ts";
import type { ToolSpec } from "../../../run/tool.ts";
import { listAt, textAt } from "../../../workspace/picoclaw/messages.ts";
import type { Gap } from "../gaps.ts";
import type { Source } from "../source.ts";
import type { ForeignTurn } from "../turns.ts";
import { hasLoss, isLost } from "./loss.ts";
import type { TraceEvent } from "./runtime.ts";

/* The system prompt and the tools of a turn, from its events or else from the bundle's other files. */

/** OpenClaw's redaction takes some patterns for broken JSON. */
const isSpoilt = (schema: unknown): boolean =>
  !isObject(schema) || hasLoss(schema) || JSON.stringify(schema).includes("JSON redacted]");

/** A mark of loss is no schema, and providers refuse a whole request over one. */
function mended(schema: unknown): JsonObject {
  if (!isSpoilt(schema)) return objectOr(schema);
  const { properties, required } = objectOr(schema);
  const entries = Object.entries(isLost(properties) ? {} : objectOr(properties));
  return {
    type: "object",
    properties: Object.fromEntries(entries.map(([name, each]) => [name, isSpoilt(each) ? {} : each])),
    ...(Array.isArray(required) && !hasLoss(required) && { required }),
  };
}

function toolsIn(list: unknown): (ToolSpec & { whole: boolean })[] {
  return (Array.isArray(list) ? list : []).flatMap((tool) => {
    const [name, description, schema] = [
      textAt(tool, "name"),
      textAt(tool, "description"),
      valueAt(tool, "parameters"),
    ];
    return name && !hasLoss(name) ? [{ name, description, parameters: mended(schema), whole: !isSpoilt(schema) }] : [];
  });
}

const promptIn = (value: unknown): string => (typeof value === "string" && !isLost(value) ? value.trim() : "");

/** Reads the companions once, for all the turns. */
export function briefer({ companions }: Source): (turn: ForeignTurn, events: readonly TraceEvent[]) => ForeignTurn {
  const catalogue = toolsIn(companions.get("tools.json"));
  const latest = [companions.get("system-prompt.txt"), valueAt(companions.get("prompts.json"), "system")].map(promptIn);
  return (turn, events) => {
    const gaps: Gap[] = [...turn.gaps];
    const own = events.map(({ data }) => promptIn(data.systemPrompt)).findLast(Boolean);
    const text = own ?? latest.find((each) => each && !hasLoss(each)) ?? latest.find(Boolean);
    if (text && !own) gaps.push("latestPrompt");
    if (hasLoss(text)) gaps.push("cutPrompt");

    const compiled = events.findLast(({ type }) => type === "context.compiled")?.data;
    const listed = listAt(compiled, compiled && "providerVisibleTools" in compiled ? "providerVisibleTools" : "tools");
    const seen = toolsIn(listed);
    const exact = compiled !== undefined && seen.length === listed.length;
    const known = [...seen, ...toolsIn(compiled?.tools), ...catalogue];
    const offered = [...new Set((exact || seen.length > 0 ? seen : known).map(({ name }) => name))];
    const best = [...known.filter(({ whole }) => whole), ...known];
    if (!exact) gaps.push("offered");
    if (offered.some((name) => !best.find((tool) => tool.name === name)?.whole)) gaps.push("schemas");
    return {
      ...turn,
      gaps,
      prompt: text ? part(INSTRUCTIONS, text) : undefined,
      offered: exact || offered.length > 0 ? offered : undefined,
      definitions: best.map(({ whole: _, ...tool }) => tool),
    };
  };
}
