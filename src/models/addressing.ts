import type { Provider } from "./providers.ts";

// How each provider wants its address, its key and a model's id to be written.

const LEFTOVER_PREFIX =
  /^(litellm|venice|moonshot|nvidia|groq|ollama|deepseek|google|openrouter|siliconflow|zhipu|mistral|vivgrid|minimax|novita|lmstudio)\//i;

/** The address that the protocol's paths start from. */
export function rootOf({ name, protocol }: Provider, base: string): string {
  const [, path = "", query = ""] = /^([^?]*?)\/*(\?.*)?$/s.exec(base) ?? [];
  if (name === "azure") return `${path.replace(/\/openai(\/v1(\/responses)?)?$/, "")}/openai/v1${query}`;
  return name === "anthropic" || protocol === "anthropic" ? `${path.replace(/\/v1$/, "")}/v1${query}` : base;
}

export function idAt(provider: Provider, base: string, id: string): string {
  const { hostname } = new URL(base);
  // PicoClaw's own examples write claude-sonnet-4.6.
  if (hostname === "api.anthropic.com") return id.replaceAll(".", "-");
  const needed = provider.prefixesOwnIds || provider.namesMakers || hostname === "openrouter.ai";
  return needed ? id : id.replace(LEFTOVER_PREFIX, "");
}

export function protocolHeaders({ protocol }: Provider, key: string | undefined): Record<string, string> {
  if (protocol === "anthropic") return { "anthropic-version": "2023-06-01", ...(key && { "x-api-key": key }) };
  if (!key) return {};
  return protocol === "gemini" ? { "x-goog-api-key": key } : { authorization: `Bearer ${key}` };
}
