import { type Document, isCommentKey, objectAt, valueAt } from "./files.ts";
import { stockModelOf } from "./stock-models.ts";

const ALIASES = new Map(
  Object.entries({
    gpt: "openai",
    claude: "anthropic",
    glm: "zhipu",
    google: "gemini",
    kimi: "moonshot",
    doubao: "volcengine",
    copilot: "github_copilot",
    tongyi: "qwen",
  }),
);

const unaliased = (name: string): string => ALIASES.get(name.toLowerCase()) ?? name.toLowerCase();

const prefixOf = (model: string): string => (model.includes("/") ? model.slice(0, model.indexOf("/")) : "");

const among = (names: readonly string[], wanted: string): string | undefined =>
  names.find((name) => unaliased(name) === unaliased(wanted));

const texts = (values: readonly unknown[]): string[] =>
  values.flat(2).flatMap((value) => (typeof value === "string" && value.trim() ? [value.trim()] : []));

const DEFAULTS_THAT_NAME_MODELS = [
  ...["model", "model_name", "model_fallbacks", "image_model", "image_model_fallbacks", "routing.light_model"],
];

function modelsNamedIn(document: Document): string[] {
  const agents = [valueAt(document, "agents.list")].flat();
  return texts([
    DEFAULTS_THAT_NAME_MODELS.map((key) => valueAt(document, `agents.defaults.${key}`)),
    ...agents.map((agent) => ["model", "model.primary", "model.fallbacks"].map((key) => valueAt(agent, key))),
    valueAt(document, "voice.model_name"),
  ]);
}

/** Those of the filled providers that may be the one for the file's own model. */
function servers(model: string, named: string, filled: readonly string[]): readonly string[] {
  const found = among(filled, named || (model.split(/[/-]/, 1)[0] ?? ""));
  if (found) return [found];
  // A prefix names the company to ask, and only a router stands in for others.
  return named || (prefixOf(model) && filled.join() !== "openrouter") ? [] : filled;
}

/**
 * Version 0 had a map of providers in place of `model_list`. Each model that is named, in the file or in `chosen`, gets
 * an entry with its provider's key, and each provider one of its own name. Names that are `listed` need none.
 */
export function entriesOfProviders(document: Document, listed: readonly unknown[], chosen?: string): Document[] {
  const providers = objectAt(document, "providers");
  const known = Object.keys(providers).filter((name) => !isCommentKey(name));
  const filled = known.filter((name) => ["api_key", "api_base"].some((key) => objectAt(providers, name)[key]));
  const entry = (model_name: string, provider: string, model: string): Document => {
    const { web_search: _, ...settings } = objectAt(providers, provider);
    return { ...settings, model_name, provider, model };
  };

  const defaults = objectAt(document, "agents.defaults");
  const [own = ""] = texts([defaults.model, defaults.model_name]);
  const [current] = texts([chosen, defaults.model_name, defaults.model]);
  const [named = ""] = texts([defaults.provider]);
  const candidates = servers(own, named, filled);
  // A guess between several could send the chats, or a key, to the wrong company.
  const usual = candidates.length === 1 ? candidates[0] : undefined;

  const names = [...new Set([...modelsNamedIn(document), ...texts([chosen])])];
  const ofModels = names.flatMap((name) => {
    if (listed.includes(name) || filled.includes(name)) return [];
    const prefix = prefixOf(name);
    const byPrefix = among(known, prefix);
    const routed = usual === "openrouter" && !(byPrefix && filled.includes(byPrefix));
    const provider = (name === own || !prefix || routed ? usual : undefined) ?? byPrefix;
    if (provider) return [entry(name, provider, provider === byPrefix ? name.slice(prefix.length + 1) : name)];
    if (name !== current || prefix || candidates.length < 2) return [];
    throw new Error(
      `In the config file, set agents.defaults.provider to the one of ${filled.join(", ")} that serves ${name}.`,
    );
  });
  const ownId = ofModels.find(({ model_name }) => model_name === own)?.model;
  const ofProviders = filled
    .filter((name) => !listed.includes(name))
    .map((name) => entry(name, name, String((name === usual && ownId) || (stockModelOf(unaliased(name)) ?? "auto"))));
  return [...ofModels, ...ofProviders];
}
