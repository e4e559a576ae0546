import { isObject } from "../../run/messages.ts";
import { type Recorded, shapeOf } from "../../run/record.ts";
import { parsedJson } from "../../text/json.ts";
import { isToolSearch, isWeb, onlyLooks } from "./deeds.ts";
import { after, type Call, type Evidence, type Rule } from "./evidence.ts";
import { shareAWord } from "./wording.ts";

/** A longer result has something in it. */
const MAX_EMPTY = 1000;

const NOTHING =
  /^(no results for:|(no|0|found (no|0)|nothing) (\w{1,20} ){0,3}?(results?|match(es|ed)?|hits|documents|found)\b[^\n]*$|(\(no output\)|\[Command exited with code 1\]|null)?$)/i;

const HITS = /^(results|matches|hits|items|documents|entries|records|rows|data|files)$/i;

/** The name of a prompt's part, or a key of the runtime context, that holds what was looked up for the question. */
const RETRIEVED = /retriev|search|recall|passages|documents|knowledge|^rag\b/i;

function isNothing(value: unknown): boolean {
  if (Array.isArray(value)) return value.length === 0;
  if (isObject(value)) {
    const lists = Object.entries(value).filter(([, each]) => Array.isArray(each));
    if (lists.length === 0) return Object.keys(value).length === 0;
    return lists.some(([key]) => HITS.test(key)) && lists.every(([, list]) => isNothing(list));
  }
  if (typeof value !== "string" || value.length > MAX_EMPTY) return false;
  return NOTHING.test(value.trim()) || (/^\s*[[{]/.test(value) && isNothing(parsedJson(value)));
}

export function cameBackEmpty(result: Recorded<"tool.finished">): boolean {
  return result.body ? isNothing(result.body.text) : (shapeOf(result)?.bytes ?? MAX_EMPTY) <= "[]".length;
}

function foundNothing({ tool, kind, command, ok, result, bytes: asked }: Call): boolean {
  // grep says so with exit code 1.
  if (kind !== "search" || !result || !(ok || command)) return false;
  if (!result.body && isToolSearch(tool)) return !result.reveals?.length;
  if (result.body || tool !== "web_search") return cameBackEmpty(result);
  const bytes = shapeOf(result)?.bytes ?? MAX_EMPTY;
  // "No results for: " and the query, where the arguments have `{"query":""}` and the query. One hit is far longer.
  return asked !== undefined && bytes <= asked + 4;
}

function wasMadeGood(evidence: Evidence, search: Call, empty: ReadonlySet<Call>): boolean {
  const found = (call: Call): boolean => call.ok && !empty.has(call);
  const later = after(evidence, search).filter(found);
  if (isToolSearch(search.tool)) return later.length > 0;
  if (later.some((call) => call.kind !== "write" && call.kind !== "send" && !isToolSearch(call.tool))) return true;
  const alike = ({ tool, kind, subject = "" }: Call): boolean =>
    tool === search.tool && kind === "search" && (!search.subject || shareAWord(search.subject, subject));
  if (evidence.calls.some((call) => alike(call) && found(call))) return true;
  // Beside a change, a search is a check that the thing is not there yet, or no longer.
  return !isWeb(search.tool) && evidence.calls.some((call) => call.ok && !onlyLooks(call));
}

function emptyRetrieval({ start: { body, ...start }, name, aside }: Evidence): string | undefined {
  const unread = body?.prompt.find(({ source, text }) => source && text.includes("\n\n(This file cannot be read."));
  if (unread)
    return `A file of the prompt's part ${name(unread.name)}${aside(unread.source)} could not be read, and the model answered without it. The log says why.`;
  const values: [string, unknown][] = body
    ? [...body.prompt.map(({ name, text }): [string, string] => [name, text]), ...Object.entries(body.input.context)]
    : (start.shape?.prompt ?? []).map(({ name, bytes }) => [name, bytes === 0 && ""]);
  const [key] = values.find(([key, value]) => RETRIEVED.test(key) && isNothing(value)) ?? [];
  return (
    key &&
    `What was retrieved into the prompt${aside(key)} is empty, and the model answered all the same. Check the source that fills it.`
  );
}

export const emptyResult: Rule = (evidence) => {
  if (!evidence.answered) return undefined;
  const empty = new Set(evidence.calls.filter(foundNothing));
  const calls = [...empty].filter((call) => !wasMadeGood(evidence, call, empty));
  const last = calls.at(-1);
  if (!last) {
    const message = emptyRetrieval(evidence);
    return message ? { message } : undefined;
  }
  const { name, aside } = evidence;
  const others = calls.length > 1 ? ` in ${calls.length} searches` : "";
  return {
    message: `${name(last.tool)}${aside(last.subject)} found nothing${others}, so the answer does not rest on it. Check the query and what is searched, or tell the agent to try other words and to say when it finds nothing.`,
    calls,
  };
};
