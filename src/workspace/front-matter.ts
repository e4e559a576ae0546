import type { Document } from "../config/files.ts";
import { isObject } from "../run/messages.ts";

export interface Fronted {
  fields: Document;
  body: string;
  /** Why the front matter cannot be read. */
  problem?: string;
}

export async function withFrontMatter(text: string): Promise<Fronted> {
  const [block, source = ""] = /^\s*---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|$)/.exec(text) ?? [];
  if (!block) return { fields: {}, body: text.trim() };
  const body = text.slice(block.length).trim();
  const { default: yaml } = await import("yaml");
  const document = yaml.parseDocument(source);
  const [error] = document.errors;
  if (error) return { fields: {}, body, problem: `is not valid YAML at line ${(error.linePos?.[0].line ?? 0) + 1}` };
  const fields: unknown = document.toJS() ?? {};
  return isObject(fields) ? { fields, body } : { fields: {}, body, problem: "is not a list of keys and values" };
}
