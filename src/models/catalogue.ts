import { hash } from "node:crypto";
import { token, url } from "../config/formats.ts";
import { type Config, type ModelConfig, REQUEST_TIMEOUT_SECONDS } from "../config/schema.ts";
import type { Env } from "../config/secrets.ts";
import type { JsonObject } from "../run/messages.ts";
import type { ModelRef, ThinkingLevel } from "../run/model.ts";
import { didYouMean } from "../text/suggest.ts";
import { idAt, protocolHeaders, rootOf } from "./addressing.ts";
import { PROVIDERS, type ProtocolName, type Provider, providerNamed, variablesOf } from "./providers.ts";

export interface Endpoint {
  ref: ModelRef;
  /** Its place in `model_list`, or -1. The keys of one entry share its `rpm`. */
  entry: number;
  rpm: number;
  protocol: ProtocolName;
  /** The same for endpoints that accept each other's signatures. It is stored with replies, and reveals nothing. */
  signer: string;
  base: string;
  proxy?: string;
  headers: Record<string, string>;
  /** The names of those that the operator has added. */
  customHeaders: string[];
  timeoutMs: number;
  maxTokensField?: string;
  thinking?: ThinkingLevel;
  simpleSchemas: boolean;
  extraBody: JsonObject;
  price?: ModelConfig["price"];
}

type Entry = Pick<ModelConfig, "model" | "provider"> &
  Partial<ModelConfig> & {
    /** The place in `model_list` of the entry whose address and keys it uses. */
    borrows?: number;
    /** Where the config holds its first key. */
    credential?: string;
  };

function prefixOf(model: string): Provider | undefined {
  return model.includes("/") ? providerNamed(model.slice(0, model.indexOf("/"))) : undefined;
}

const serves = (host: Provider | undefined, maker: Provider): boolean =>
  !maker.local && Boolean(host?.namesMakers || host?.prefixesOwnIds);

function unlistedEntry(name: string, { model_list, agents }: Config): Entry {
  const { provider } = agents.defaults;
  const prefix = prefixOf(name);
  // A prefix names the company to ask, unless the default provider takes it for part of an id.
  if (prefix && (!provider || prefix === providerNamed(provider) || !serves(providerNamed(provider), prefix)))
    return { model: name, provider: "" };
  if (provider) return { model: name, provider };
  const hint = didYouMean(
    name,
    model_list.map(({ model_name }) => model_name),
  );
  throw new Error(
    `The model "${name}" is not in model_list, and is not of the form <provider>/<model>, such as openai/gpt-5.4.${hint}`,
  );
}

function identify(name: string, { model, provider: named }: Entry): { provider: Provider; id: string } {
  const prefix = prefixOf(model);
  const provider = named ? providerNamed(named) : (prefix ?? providerNamed("openai"));
  if (!provider) {
    throw new Error(
      `The model "${name}" has the unknown provider "${named}".${didYouMean(
        named,
        PROVIDERS.map((each) => each.name),
      )}`,
    );
  }
  // Under a named provider, another vendor's prefix is part of the id, as at OpenRouter.
  const prefixed = prefix === provider && !(named && provider.prefixesOwnIds);
  return { provider, id: prefixed ? model.slice(model.indexOf("/") + 1) : model };
}

function fromVariable(env: Env, name: string, format: typeof token): string | undefined {
  const value = env[name] === undefined ? undefined : format.read(env[name], true);
  if (env[name] !== undefined && value === undefined)
    throw new Error(`The value of ${name} is not allowed. Expected ${format.allowed}.`);
  return value;
}

function endpointOf(name: string, entry: Entry, env: Env, userAgent: string): Omit<Endpoint, "entry"> {
  const { provider, id: written } = identify(name, entry);
  if (provider.unsupported) {
    throw new Error(
      `The model "${name}" uses ${provider.name}, which this version cannot reach: it has only providers that take an API key. ` +
        "If the service has an OpenAI-compatible URL, use the provider openai with that api_base.",
    );
  }
  const variables = variablesOf(provider);
  // What the environment holds is for the vendor's own service, never for a server that an entry names.
  const elsewhere = entry.api_base !== undefined && entry.api_base !== provider.base;
  const base =
    entry.api_base ?? (entry.api_keys?.length ? undefined : fromVariable(env, variables.base, url)) ?? provider.base;
  const key = entry.api_keys?.[0] ?? (elsewhere ? undefined : fromVariable(env, variables.key, token));
  if (!base) throw new Error(`The model "${name}" needs api_base in its model_list entry, or ${variables.base}.`);
  if (!key && /^(oauth|token)$/i.test(entry.auth_method ?? "")) {
    throw new Error(
      `The model "${name}" has auth_method ${entry.auth_method}, and this version does not read PicoClaw's logins. Set api_keys in its model_list entry.`,
    );
  }
  if (!key && !provider.local && base === provider.base) {
    throw new Error(`The model "${name}" needs an API key. Set ${variables.key}, or api_keys in its model_list entry.`);
  }
  const { protocol = "chat-completions" } = provider;
  const root = rootOf(provider, base);
  const id = idAt(provider, root, written);
  // Responses seals reasoning for one organisation, and two keys may be of two.
  const signer = hash("sha256", JSON.stringify([root, id, protocol === "responses" && key])).slice(0, 12);
  return {
    ref: { name, provider: provider.name, id, credential: key ? (entry.credential ?? variables.key) : undefined },
    rpm: entry.rpm ?? 0,
    protocol,
    signer,
    base: root,
    proxy: entry.proxy,
    headers: {
      "user-agent": entry.user_agent ?? userAgent,
      ...protocolHeaders(provider, key),
      ...entry.custom_headers,
    },
    customHeaders: Object.keys(entry.custom_headers ?? {}),
    timeoutMs: (entry.request_timeout ?? REQUEST_TIMEOUT_SECONDS) * 1000,
    maxTokensField: entry.max_tokens_field,
    thinking: entry.thinking_level,
    simpleSchemas: entry.tool_schema_transform === "simple",
    extraBody: entry.extra_body ?? {},
    price: entry.price,
  };
}

function entriesFor(name: string, config: Config, standsInFor?: string): Entry[] {
  const listed = config.model_list.filter(({ model_name }) => model_name === name);
  if (listed.length > 0) return listed;
  if (!standsInFor || prefixOf(name)) return [unlistedEntry(name, config)];
  return entriesFor(standsInFor, config).map((entry) => {
    const { provider, id } = identify(standsInFor, entry);
    const borrows = config.model_list.indexOf(entry as ModelConfig);
    return { ...entry, provider: provider.name, model: name, price: id === name ? entry.price : undefined, borrows };
  });
}

/**
 * Where a model's requests can go: one endpoint for each key of each entry of that name. Contacts nothing.
 * A bare id that has no entry borrows the address and keys of the model that it `standsInFor`.
 */
export function endpointsOf(
  name: string,
  config: Config,
  env: Env,
  userAgent: string,
  standsInFor?: string,
): [Endpoint, ...Endpoint[]] {
  const endpoints = entriesFor(name, config, standsInFor).flatMap((entry) => {
    const index = config.model_list.indexOf(entry as ModelConfig);
    const keys = `model_list[${entry.borrows ?? index}].api_keys`;
    const keyed = entry.api_keys?.length
      ? entry.api_keys.map((key, place) => ({ ...entry, api_keys: [key], credential: `${keys}[${place}]` }))
      : [entry];
    return keyed.map((each) => ({ ...endpointOf(name, each, env, userAgent), entry: index }));
  });
  return endpoints.map((endpoint, route) => ({ ...endpoint, ref: { ...endpoint.ref, route } })) as [Endpoint];
}

/** The vendors' usual variables that are set, by name. */
export function vendorVariables(env: Env): Record<string, string> {
  const names = PROVIDERS.flatMap((provider) => Object.values(variablesOf(provider)));
  return Object.fromEntries(names.flatMap((name) => (env[name] ? [[name, env[name]]] : [])));
}
