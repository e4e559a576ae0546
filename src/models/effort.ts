import type { ThinkingLevel } from "../run/model.ts";

/** 5.4 for `gpt-5.4-mini`. Undefined for any other family, and for a deployment's own name. */
export function gptVersion(id: string): number | undefined {
  const [, version] = /(?:^|\/)gpt-(\d(?:\.\d)?)/.exec(id) ?? [];
  return version ? Number(version) : undefined;
}

/** OpenAI's word for a level: the nearest that the model takes, or none for a model that does not reason. */
export function effortOf(level: ThinkingLevel | undefined, id: string): string | undefined {
  const version = gptVersion(id);
  if (level === "adaptive" || (version ?? 5) < 5 || /gpt-[\d.]+-chat/.test(id)) return undefined;
  if (level === "xhigh") return (version ?? 0) >= 5.2 ? "xhigh" : "high";
  if (level !== "off") return level;
  if (version === 5) return "minimal";
  // These cannot stop reasoning.
  return (version ?? 0) >= 6 || /(^|\/)(o\d|gpt-oss)|codex|gemini-(?!2\.5-flash)/.test(id) ? "low" : "none";
}
