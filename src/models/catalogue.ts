import { token, url } from "../config/formats.ts";
import { didYouMean } from "../config/reader.ts";
import type { Config, ModelConfig } from "../config/schema.ts";
import type { Env } from "../config/secrets.ts";
import type { JsonObject } from "../run/messages.ts";
import type { ModelRef } from "../run/model.ts";
import { PROVIDERS, type Provider, providerNamed, variablesOf } from "./providers.ts";

export interface Endpoint {
  ref: ModelRef;
  base: string;
  headers: Record<string, string>;
  timeoutMs: number;
  maxTokensField?: string;
  extraBody: JsonObject;
}

type Entry = Pick<ModelConfig, "model" | "provider"> & Partial<ModelConfig>;

function prefixOf(model: string): Provider | undefined {
  return model.includes("/") ? providerNamed(model.slice(0, model.indexOf("/"))) : undefined;
}

function entryFor(name: string, { model_list, agents }: Config): Entry {
  const listed = model_list.find(({ model_name }) => model_name === name);
  if (listed) return listed;
  const { provider } = agents.defaults;
  // Under a gateway such as OpenRouter, a vendor's prefix is part of the id.
  if (provider)
    return { model: name, provider: prefixOf(name) === providerNamed(provider) && prefixOf(name) ? "" : provider };
  if (prefixOf(name)) return { model: name, provider: "" };
  const hint = didYouMean(
    name,
    model_list.map(({ model_name }) => model_name),
  );
  throw new Error(
    `The model "${name}" is not in model_list, and is not of the form <provider>/<model>, such as openai/gpt-5.4.${hint}`,
  );
}

function identify(name: string, { model, provider: named }: Entry): { provider: Provider; id: string } {
  const prefix = named ? undefined : prefixOf(model);
  const provider = prefix ?? providerNamed(named || "openai");
  if (!provider) {
    throw new Error(
      `The model "${name}" has the unknown provider "${named}".${didYouMean(
        named,
        PROVIDERS.map((each) => each.name),
      )}`,
    );
  }
  return { provider, id: prefix ? model.slice(model.indexOf("/") + 1) : model };
}

function fromVariable(env: Env, name: string, format: typeof token): string | undefined {
  const value = env[name] === undefined ? undefined : format.read(env[name], true);
  if (env[name] !== undefined && value === undefined)
    throw new Error(`The value of ${name} is not allowed. Expected ${format.allowed}.`);
  return value;
}

/** Works out where a model's requests go. Contacts nothing. */
export function endpointOf(name: string, config: Config, env: Env, userAgent: string): Endpoint {
  const entry = entryFor(name, config);
  const { provider, id } = identify(name, entry);
  if (!provider.base) {
    throw new Error(
      `The model "${name}" uses ${provider.name}, whose protocol this version does not speak. ` +
        "If the service has an OpenAI-compatible URL, use the provider openai with that api_base.",
    );
  }
  const variables = variablesOf(provider);
  // What the environment holds is for the vendor's own service, never for a server that an entry names.
  const elsewhere = entry.api_base !== undefined && entry.api_base !== provider.base;
  const base =
    entry.api_base ?? (entry.api_keys?.length ? undefined : fromVariable(env, variables.base, url)) ?? provider.base;
  const key = entry.api_keys?.[0] ?? (elsewhere ? undefined : fromVariable(env, variables.key, token));
  if (!key && !provider.local && base === provider.base) {
    throw new Error(`The model "${name}" needs an API key. Set ${variables.key}, or api_keys in its model_list entry.`);
  }
  return {
    ref: { name, provider: provider.name, id },
    base: provider.name === "anthropic" && !base.endsWith("/v1") ? `${base}/v1` : base,
    headers: {
      "user-agent": entry.user_agent ?? userAgent,
      ...(key && { authorization: `Bearer ${key}` }),
      ...entry.custom_headers,
    },
    timeoutMs: (entry.request_timeout ?? 120) * 1000,
    maxTokensField: entry.max_tokens_field,
    extraBody: entry.extra_body ?? {},
  };
}

/** The vendors' usual variables that are set, by name. */
export function vendorVariables(env: Env): Record<string, string> {
  const names = PROVIDERS.flatMap((provider) => Object.values(variablesOf(provider)));
  return Object.fromEntries(names.flatMap((name) => (env[name] ? [[name, env[name]]] : [])));
}
