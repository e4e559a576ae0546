import { join } from "node:path";
import { expect } from "vitest";
import { loadConfig } from "../../src/config/load.ts";
import { endpointsOf } from "../../src/models/catalogue.ts";
import { modelAt } from "../../src/models/protocols.ts";
import { callsOf, textParts } from "../../src/run/messages.ts";
import { test as base, writeTo } from "./harness.ts";
import { API_KEY, chatCompletions, LocalModel } from "./model.ts";
import { anthropic } from "./model-anthropic.ts";
import { gemini } from "./model-gemini.ts";
import { responses } from "./model-responses.ts";

/** Each with a model that reasons, another of the same provider, and its form of an error inside a stream. */
export const PROTOCOLS = {
  chat: {
    dialect: chatCompletions,
    model: "deepseek/deepseek-v4",
    sibling: "openai/gpt-4.1",
    busy: { error: { code: 429, message: "Slow down" } },
  },
  responses: {
    dialect: responses,
    model: "azure/gpt-5.4",
    sibling: "azure/gpt-5.4-mini",
    busy: { type: "response.failed", response: { error: { code: "rate_limit_exceeded", message: "Slow down" } } },
  },
  anthropic: {
    dialect: anthropic,
    model: "anthropic-messages/claude-sonnet-4-5",
    sibling: "anthropic-messages/claude-haiku-4-5",
    busy: { type: "error", error: { type: "rate_limit_error", message: "Slow down" } },
  },
  gemini: {
    dialect: gemini,
    model: "gemini/gemini-3-flash",
    sibling: "gemini/gemini-3.1-pro",
    busy: { error: { code: 429, status: "RESOURCE_EXHAUSTED", message: "Slow down" } },
  },
};

export const user = (text, ...more) => ({ role: "user", parts: [...textParts(text), ...more], context: {} });
export const tool = (name, parameters = { type: "object", properties: {} }) => ({
  name,
  description: "A tool",
  parameters,
});

/** A reply with a result for each of its calls, as the store gives them back. */
export function round({ message }, outcome = "ok") {
  const results = callsOf(message).map(({ id }) => ({ role: "tool", callId: id, outcome, parts: textParts("found") }));
  return JSON.parse(JSON.stringify([message, ...results]));
}

export const test = base.extend({
  /** The endpoints of an entry. */
  endpoints: ({ folder }, use) =>
    use(async (entry, variables) => {
      writeTo(join(folder, "config.json"), JSON.stringify({ version: 3, model_list: [{ model_name: "m", ...entry }] }));
      const { config, env } = await loadConfig({ PICOCLAW_HOME: folder, ...variables });
      return endpointsOf("m", config, env, "agent");
    }),

  /** Starts a protocol's server. Its `ask` gives one attempt, and takes the entry's keys beside the request's. */
  vendor: async ({ endpoints }, use) => {
    const servers = [];
    await use(async (name) => {
      const { dialect, model } = PROTOCOLS[name];
      const server = await LocalModel.start({ dialect });
      servers.push(server);
      server.entry = { model, api_base: server.url, api_keys: [API_KEY], thinking_level: "low" };
      server.ask = async (reply, { request, call, messages = [user("Hi")], ...entry } = {}) => {
        if (reply) server.queue.push(reply);
        const [endpoint] = await endpoints({ ...server.entry, ...entry });
        return modelAt(endpoint).complete(
          { system: "Be brief.", messages, tools: [tool("look"), tool("list")], maxTokens: 8000, ...request },
          { signal: new AbortController().signal, sending: async () => {}, ...call },
        );
      };
      server.last = () => server.requests.at(-1);
      return server;
    });
    for (const server of servers) server.close();
    expect(servers.flatMap(({ violations }) => violations)).toEqual([]);
  },
});
