import { valueAt } from "../../config/files.ts";
import { parsedJson } from "../../text/json.ts";

export const RANGES = { d: "day", w: "week", m: "month", y: "year" } as const;

export interface Search {
  query: string;
  count: number;
  range?: keyof typeof RANGES;
}

export interface Hit {
  title: string;
  url: string;
  snippet: string;
}

export interface Reply {
  status: number;
  body: string;
}

/** What is particular to one search service. */
export interface Engine {
  /** `parameters` join the URL's own. With a `body` it is a POST. */
  request(
    search: Search,
    key: string,
  ): { path?: string; parameters?: Record<string, string>; headers?: Record<string, string>; body?: string };
  /** Whether another key could get a better reply. */
  refusesKey?(reply: Reply): boolean;
  /** For a failure that has a known remedy. */
  trouble?(reply: Reply): string | undefined;
  /** Undefined if the body is not a page of results. */
  hits(body: string): Hit[] | undefined;
}

/** The list at `path` in a JSON body, whose entries have their text under `snippetKey`. */
export function hitsAt(body: string, path: string, snippetKey: string): Hit[] | undefined {
  const entries = valueAt(parsedJson(body), path);
  if (!Array.isArray(entries)) return undefined;
  return entries.map((entry) => {
    const text = (key: string): string => String(valueAt(entry, key) ?? "");
    return { title: text("title"), url: text("url"), snippet: text(snippetKey) };
  });
}
