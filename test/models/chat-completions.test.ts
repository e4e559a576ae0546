import { join } from "node:path";
import { describe, expect } from "vitest";
import { loadConfig } from "../../src/config/load.ts";
import { endpointsOf } from "../../src/models/catalogue.ts";
import { retryAfterMs } from "../../src/models/failures.ts";
import { modelAt } from "../../src/models/protocols.ts";
import { callsOf, textOf, textParts } from "../../src/run/messages.ts";
import { containing, test, writeTo } from "../support/harness.ts";
import { delta } from "../support/model.ts";

const QUESTION = { role: "user", parts: textParts("Hi"), context: {} };
const DONE = "data: [DONE]";
const call = (fields, name, args) => delta({ tool_calls: [{ ...fields, function: { name, arguments: args } }] });

async function endpoint(site, entry, env = {}, name = "test") {
  const loaded = await loadConfig({ PICOCLAW_HOME: site.configure({ model: entry }).home, ...env });
  return endpointsOf(name, loaded.config, loaded.env, "agent")[0];
}

async function complete(site, reply, { messages = [QUESTION], temperature, ...entry } = {}) {
  if (reply) site.model.queue.push(reply);
  const model = modelAt(await endpoint(site, entry));
  const request = { system: "Be brief.", messages, tools: [], maxTokens: 100, temperature };
  return model.complete(request, { signal: new AbortController().signal, sending: async () => {} });
}

/** Sends a reply back with results for its calls, and returns how it looked on the wire. */
async function replayed(site, { message }, entry) {
  const results = callsOf(message).map(({ id }) => ({
    role: "tool",
    callId: id,
    outcome: "ok",
    parts: textParts("ok"),
  }));
  await complete(site, undefined, { messages: [QUESTION, message, ...results], ...entry });
  return site.model.lastMessages[2];
}

describe("streamed calls", () => {
  test.for([
    [
      "fragments that interleave",
      [
        call({ index: 0, id: "x" }, "a", '{"n"'),
        call({ index: 1, id: "y" }, "b", '{"n":'),
        call({ index: 0 }, null, ":1}"),
        call({ index: 1, id: "" }, "", "2}"),
      ],
    ],
    [
      "both at index 0, as from Ollama",
      [call({ index: 0, id: "x" }, "a", '{"n":1}'), call({ index: 0, id: "y" }, "b", '{"n":2}')],
    ],
    ["no index and no id", [call({}, "a", '{"n":'), call({}, undefined, "1}"), call({}, "b", '{"n":2}')]],
    ["one id for both", [call({ index: 0, id: "x" }, "a", '{"n":1}'), call({ index: 1, id: "x" }, "b", '{"n":2}')]],
    [
      "id and name on every piece",
      [
        call({ index: 0, id: "x" }, "a", '{"n"'),
        call({ index: 0, id: "x" }, "a", ":1}"),
        call({ index: 1, id: "y" }, "b", { n: 2 }),
      ],
    ],
  ])("%s make two calls that can be answered", async ([, events], { site }) => {
    const attempt = await complete(site, { events: [...events, DONE] });
    const wire = await replayed(site, attempt);
    expect(wire.tool_calls.map((each) => each.function)).toEqual([
      { name: "a", arguments: '{"n":1}' },
      { name: "b", arguments: '{"n":2}' },
    ]);
  });

  test("a thought signature goes back on its call", async ({ site }) => {
    const extra_content = { google: { thought_signature: "abc" } };
    const attempt = await complete(site, { events: [call({ index: 0, id: "x", extra_content }, "a", ""), DONE] });
    expect((await replayed(site, attempt)).tool_calls).toEqual([
      { id: "x", type: "function", function: { name: "a", arguments: "{}" }, extra_content },
    ]);
  });
});

describe("each server's habits", () => {
  test("OpenRouter: comments, reasoning_details, and usage in a last chunk with no choices", async ({ site }) => {
    const piece = (fields) =>
      delta({ reasoning: fields.text, reasoning_details: [{ type: "reasoning.text", index: 0, ...fields }] });
    const sealed = { type: "reasoning.encrypted", data: "zz", id: "x" };
    const usage = { prompt_tokens: 50, completion_tokens: 5, prompt_tokens_details: { cached_tokens: 40 } };
    const events = [
      ": OPENROUTER PROCESSING",
      piece({ text: "Th" }),
      piece({ text: "ink" }),
      piece({ signature: "sig" }),
      delta({ reasoning_details: [sealed] }),
      delta({ content: "Yes" }, "stop"),
      { choices: [], usage },
      DONE,
    ];
    const entry = { model: "openrouter/anthropic/some-model" };
    const attempt = await complete(site, { events }, entry);
    expect(attempt.usage).toEqual({ inputTokens: 50, cachedInputTokens: 40, outputTokens: 5 });
    expect((await replayed(site, attempt, entry)).reasoning_details).toEqual([
      { type: "reasoning.text", index: 0, text: "Think", signature: "sig" },
      sealed,
    ]);
    expect(site.model.requests[0].body.model).toBe("anthropic/some-model");
  });

  test("DeepSeek: reasoning_content goes back to it alone, and is filled in for other models' turns", async ({
    site,
  }) => {
    const deepseek = { model: "deepseek/deepseek-chat" };
    const usage = { prompt_tokens: 9, completion_tokens: 1, prompt_cache_hit_tokens: 8 };
    const own = await complete(
      site,
      { events: [delta({ reasoning_content: "Hm" }), { ...delta({ content: "Yes" }, "stop"), usage }, DONE] },
      deepseek,
    );
    expect(own.usage.cachedInputTokens).toBe(8);
    expect((await replayed(site, own, deepseek)).reasoning_content).toBe("Hm");
    expect(await replayed(site, own)).toEqual({ role: "assistant", content: "Yes" });
    expect((await replayed(site, await complete(site), deepseek)).reasoning_content).toBe("");
  });

  test("Ollama and vLLM: no key, reasoning in its own field, no finish reason", async ({ site }) => {
    const entry = { model: "ollama/qwen3:8b", api_keys: [] };
    const attempt = await complete(
      site,
      { events: [delta({ reasoning: "Hm" }), delta({ content: "Yes" }), DONE] },
      entry,
    );
    expect(await replayed(site, attempt, entry)).toEqual({ role: "assistant", content: "Yes", reasoning: "Hm" });
    expect(site.model.requests[0].headers).not.toHaveProperty("authorization");
  });

  test("llama.cpp with no reasoning parser: thoughts are kept out of the answer", async ({ site }) => {
    const { message } = await complete(
      site,
      { text: "<think>Hm</think>\n\nUse <think> tags." },
      { model: "llamacpp/any" },
    );
    expect(textOf(message)).toBe("Use <think> tags.");
  });

  test.for([
    ["Hm.\n</think>\n\nYes.", "Yes."],
    ["It ends so:\n```\n</think>\n```", "It ends so:\n```\n</think>\n```"],
  ])("a template that opens the thoughts itself: %j", async ([text, answer], { site }) => {
    expect(textOf((await complete(site, { text })).message)).toBe(answer);
  });

  test("a server that ignores stream, and one that stays open after the end", async ({ site }) => {
    const body = { choices: [{ message: { content: "Whole" } }] };
    expect(textOf((await complete(site, { status: 200, body })).message)).toBe("Whole");
    expect(textOf((await complete(site, { events: [delta({ content: "Open" }), DONE], end: "hang" })).message)).toBe(
      "Open",
    );
  });

  test("the request fits the model, and takes the entry's extras", async ({ site }) => {
    await complete(site);
    await complete(site, undefined, { model: "openai/gpt-5.4" });
    await complete(site, undefined, {
      temperature: 0,
      max_tokens_field: "limit",
      extra_body: { seed: 1 },
      custom_headers: { "X-A": "b" },
    });
    const [plain, reasoning, custom] = site.model.requests;
    expect(plain.body).toMatchObject({ max_tokens: 100, temperature: 0.7, stream_options: { include_usage: true } });
    expect(Object.keys(reasoning.body)).toEqual([
      "model",
      "stream",
      "stream_options",
      "max_completion_tokens",
      "messages",
    ]);
    expect(custom).toMatchObject({ body: { limit: 100, temperature: 0, seed: 1 }, headers: { "x-a": "b" } });
  });
});

describe("failures", () => {
  test.for([
    ["billing", { status: 429, body: { error: { code: "insufficient_quota", message: "x" } } }],
    ["billing", { status: 402 }],
    ["auth", { status: 403 }],
    ["not_found", { status: 404, body: { error: "model not found, 500 others are" } }],
    ["context_overflow", { status: 400, body: { error: { type: "exceed_context_size_error", message: "x" } } }],
    [
      "context_overflow",
      { status: 400, body: { object: "error", message: "This model's maximum context length is 8" } },
    ],
    ["server", { status: 504, body: { error: "context deadline exceeded" } }],
    ["server", { status: 200, body: { hello: "world" } }],
    ["server", { events: ["<html>"] }],
    ["server", { events: ['data: {"choices": 5}'] }],
    ["rate_limit", { events: [{ error: { code: 429, message: "x" } }] }],
    ["network", { events: [delta({ content: "Half" })] }],
    ["server", { events: [delta({ content: "Half" }, "insufficient_system_resource"), DONE] }],
    ["context_overflow", { events: ['error: {"code":400,"type":"exceed_context_size_error","message":"x"}', DONE] }],
    [
      "context_overflow",
      { status: 400, body: { error: { message: "Provider returned error", metadata: { raw: "prompt is too long" } } } },
    ],
  ])("%s: %j", async ([kind, reply], { site }) => {
    expect(await complete(site, reply)).toMatchObject({ ok: false, failure: { kind } });
  });

  test("a 404 says what was asked for, and where", async ({ site }) => {
    expect((await complete(site, { status: 404 })).error).toContain(
      `Asked ${site.model.url}/chat/completions for test.`,
    );
  });

  test("a stream that stalls times out, and what came is kept", async ({ site }) => {
    expect(
      await complete(site, { events: [delta({ content: "Half" })], end: "hang" }, { request_timeout: 2 }),
    ).toMatchObject({
      failure: { kind: "timeout" },
      error: containing("sent nothing for 2 s (request_timeout)"),
      response: containing("Half"),
    });
  });

  test("Retry-After is read as seconds, milliseconds or a date", () => {
    const now = Date.parse("2026-01-01T00:00:00Z");
    const headers = [
      { "retry-after": "1.5" },
      { "retry-after-ms": "20", "retry-after": "9" },
      { "retry-after": "Thu, 01 Jan 2026 00:00:07 GMT" },
      { "retry-after": "soon" },
      {},
    ];
    expect(headers.map((each) => retryAfterMs(each, now))).toEqual([1500, 20, 7000, undefined, undefined]);
  });
});

describe("finding a model", () => {
  test("a prefix and the vendor's variable are enough", async ({ site }) => {
    expect(await endpoint(site, {}, { DEEPSEEK_API_KEY: "k" }, "deepseek/deepseek-chat")).toMatchObject({
      ref: { provider: "deepseek", id: "deepseek-chat" },
      base: "https://api.deepseek.com/v1",
      headers: { authorization: "Bearer k" },
    });
  });

  test.for([
    ["deepseek", "deepseek/deepseek-chat", "deepseek-chat"],
    ["openrouter", "deepseek/deepseek-chat", "deepseek/deepseek-chat"],
    ["openrouter", "openrouter/auto", "openrouter/auto"],
    ["vllm", "Qwen/Qwen3-8B", "Qwen/Qwen3-8B"],
  ])("with the provider %s, %s is sent as %s", async ([provider, model, id], { site }) => {
    expect((await endpoint(site, { provider, model })).ref).toMatchObject({ provider, id });
  });

  test.for([
    [{ model: "groq/llama" }, { groq: { api_key: "k" } }, "llama"],
    [{ model: "openrouter/anthropic/sonnet" }, { openrouter: { api_key: "k" } }, "anthropic/sonnet"],
    [{ model_name: "openrouter/anthropic/sonnet", provider: "openrouter" }, undefined, "anthropic/sonnet"],
    [{ model_name: "anthropic/sonnet", provider: "openrouter" }, undefined, "anthropic/sonnet"],
    [{ model_name: "ollama/qwen3", provider: "openrouter" }, undefined, "qwen3"],
    [{ model_name: "openrouter/anthropic/sonnet", provider: "openai" }, undefined, "anthropic/sonnet"],
  ])("the default model %j loses only its own provider's prefix", async ([defaults, providers, id], { folder }) => {
    writeTo(join(folder, "config.json"), JSON.stringify({ agents: { defaults }, providers }));
    const { config, env } = await loadConfig({ PICOCLAW_HOME: folder, OPENROUTER_API_KEY: "k" });
    expect(endpointsOf(config.agents.defaults.model_name, config, env, "agent")[0].ref.id).toBe(id);
  });

  test("a vendor's key is never sent to a server that an entry names", async ({ site }) => {
    expect((await endpoint(site, { api_keys: [] }, { OPENAI_API_KEY: "k" })).headers).not.toHaveProperty(
      "authorization",
    );
  });

  test("what is missing is named", async ({ site }) => {
    await expect(endpoint(site, {}, {}, "tset")).rejects.toThrow(/not in model_list.*Did you mean test\?/);
    await expect(endpoint(site, {}, {}, "groq/llama")).rejects.toThrow("Set GROQ_API_KEY");
    await expect(endpoint(site, { provider: "olama" })).rejects.toThrow("Did you mean ollama?");
  });
});
