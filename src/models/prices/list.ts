import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import type { MatchLogic } from "@pydantic/genai-prices";
import type { Tariff } from "./rates.ts";

/** One of the files that scripts/prices.mjs writes. Not imported, since a module would stay in memory. */
function read<Content>(name: string): Content {
  return JSON.parse(readFileSync(createRequire(import.meta.url).resolve(`#prices/${name}`), "utf8"));
}

function matches(match: MatchLogic, id: string): boolean {
  if ("or" in match) return match.or.some((each) => matches(each, id));
  if ("and" in match) return match.and.every((each) => matches(each, id));
  if ("equals" in match) return id === match.equals.toLowerCase();
  if ("starts_with" in match) return id.startsWith(match.starts_with.toLowerCase());
  if ("ends_with" in match) return id.endsWith(match.ends_with.toLowerCase());
  return "contains" in match ? id.includes(match.contains.toLowerCase()) : new RegExp(match.regex).test(id);
}

export function vendorAt(url: string): string | undefined {
  const patterns = Object.entries(read<Record<string, string>>("index"));
  return patterns.find(([, pattern]) => new RegExp(`^(?:${pattern})`).test(url))?.[0];
}

export function listedTariff(vendor: string, model: string): Tariff | undefined {
  const listings = read<{ match: MatchLogic; periods: Tariff }[]>(vendor);
  const named = (id: string): Tariff | undefined => listings.find(({ match }) => matches(match, id))?.periods;
  const id = model.toLowerCase();
  return named(id) ?? named(id.replace(/-(20\d\d)(\d\d)(\d\d)(?=[-:]|$)/, "-$1-$2-$3"));
}
