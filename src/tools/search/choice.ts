import type { Config } from "../../config/schema.ts";

export type WebConfig = Config["tools"]["web"];

/** In PicoClaw's order of preference. */
const ENGINES = ["brave", "searxng", "tavily", "duckduckgo"] as const;
const ABSENT = ["perplexity", "kagi", "gemini", "sogou", "baidu_search", "glm_search"] as const;

export type EngineName = (typeof ENGINES)[number];

export const TITLES: Readonly<Record<EngineName, string>> = {
  brave: "Brave",
  searxng: "SearXNG",
  tavily: "Tavily",
  duckduckgo: "DuckDuckGo",
};

export interface SearchChoice {
  engine?: EngineName;
  /** One sentence. */
  text: string;
  /** Whether the operator may be expecting something else. */
  warn: boolean;
}

function obstacleTo(name: EngineName, web: WebConfig): string | undefined {
  if (web[name].enabled === false) return `tools.web.${name}.enabled is false`;
  if (name === "searxng" && !web.searxng.base_url) return "tools.web.searxng.base_url is not set";
  const keyless = (name === "brave" || name === "tavily") && web[name].api_keys.length === 0;
  return keyless ? `tools.web.${name}.api_keys is empty` : undefined;
}

export function chooseEngine(web: WebConfig): SearchChoice {
  if (!web.enabled) return { text: "web_search is not offered, because tools.web.enabled is false.", warn: false };
  const provider = web.provider.trim().toLowerCase() || "auto";
  const wanted = [...ENGINES.filter((name) => name === provider), ...ENGINES.filter((name) => web[name].enabled)];
  const absent = ABSENT.filter((name) => name === provider || web[name].enabled);
  // PicoClaw's default config switches DuckDuckGo off in favour of Sogou, which is no wish to go without search.
  const lastResort = web.duckduckgo.enabled !== false || absent.length > 0 ? "duckduckgo" : undefined;
  const engine = wanted.find((name) => !obstacleTo(name, web)) ?? lastResort;

  const reasons = [...new Set(wanted)].flatMap((name) => (name !== engine && obstacleTo(name, web)) || []);
  if (absent.length > 0) reasons.unshift(`this version cannot search with ${absent.join(" or ")}`);
  if (!["auto", ...ENGINES, ...ABSENT].includes(provider))
    reasons.unshift(`tools.web.provider is "${provider}", which is none of auto, ${ENGINES.join(", ")}`);
  if (!engine) {
    const why = new Set([...reasons, obstacleTo("duckduckgo", web)]);
    return { text: `web_search is not offered, because ${[...why].join(" and ")}.`, warn: true };
  }
  const despite = web[engine].enabled === false ? " as a stand-in, although it is switched off" : "";
  const why = reasons.length > 0 ? `: ${reasons.join(", and ")}` : "";
  return { engine, text: `web_search uses ${TITLES[engine]}${despite}${why}.`, warn: reasons.length > 0 };
}
