import { calcPrice, waitForUpdate } from "@pydantic/genai-prices";
import { describe, expect } from "vitest";
import { listedTariff } from "../../src/models/prices/list.ts";
import { costOf, ratesAt } from "../../src/models/prices/rates.ts";
import { tariffOf } from "../../src/models/prices/tariff.ts";
import { API_KEY, delta, says } from "../support/model.ts";
import { test } from "../support/protocols.ts";

const price = { input: 2, output: 10, cached_input: 0.5 };
const counted = (usage) => ({ events: [{ ...delta({ content: "Hi" }, "stop"), usage }, "data: [DONE]"] });

/** What the library itself makes of a call. */
function listed({ inputTokens, cachedInputTokens, cacheWriteTokens, outputTokens }, providerId, id, timestamp) {
  const usage = {
    ...{ input_tokens: inputTokens, output_tokens: outputTokens },
    ...{ cache_read_tokens: cachedInputTokens, cache_write_tokens: cacheWriteTokens ?? 0 },
  };
  return calcPrice(usage, id, { providerId, timestamp })?.total_price;
}

describe("an attempt's cost", () => {
  // Each has 100 tokens in, 40 of them from the cache, and 10 out. Two have also written 5 to the cache.
  test.for([
    ["chat", 60 * 2 + 40 * 0.5 + 10 * 10],
    ["gemini", 60 * 2 + 40 * 0.5 + 10 * 10],
    ["responses", 55 * 2 + 40 * 0.5 + 5 * 2.5 + 10 * 10],
    ["anthropic", 55 * 2 + 40 * 0.5 + 5 * 2.5 + 10 * 10],
  ])("on %s, each token is charged once, at its own price", async ([name, millionths], { vendor }) => {
    const { costUsd } = await (await vendor(name)).ask(says("Hi", { cached: 40, written: 5 }), { price });
    expect(costUsd).toBe(millionths / 1e6);
  });

  test.for([
    ["responses", "azure/gpt-5.4", "azure"],
    ["anthropic", "anthropic-messages/claude-sonnet-4-5", "anthropic"],
    ["gemini", "gemini/gemini-3-flash-preview", "google"],
    ["chat", "openai/gpt-4.1", "openai"],
  ])("on %s, %s with no price costs what the library says", async ([name, model, maker], { vendor }) => {
    const { usage, costUsd } = await (await vendor(name)).ask(says("Hi", { cached: 40 }), { model });
    expect(costUsd).toBeCloseTo(listed(usage, maker, model.split("/")[1]), 12);
  });

  test("a price beats the list, and without cached_input the cache is no cheaper", async ({ vendor }) => {
    const entry = { model: "openai/gpt-4.1", price: { input: 1, output: 2 } };
    expect((await (await vendor("chat")).ask(says("Hi", { cached: 40 }), entry)).costUsd).toBe(0.00012);
  });

  test("chat completions: cache writes, and reasoning that only the total counts", async ({ vendor }) => {
    const usage = { prompt_tokens: 100, completion_tokens: 10, total_tokens: 130 };
    const reply = counted({ ...usage, prompt_tokens_details: { cached_tokens: 40, cache_write_tokens: 50 } });
    const attempt = await (await vendor("chat")).ask(reply, { price: { ...price, cache_write: 4 } });
    expect(attempt.costUsd).toBe((10 * 2 + 40 * 0.5 + 50 * 4 + 30 * 10) / 1e6);
  });

  test("a failure that used tokens has one; a refusal and an uncounted reply have none", async ({ vendor }) => {
    const { ask } = await vendor("chat");
    expect(await ask({ thought: "Hm" }, { price })).toMatchObject({ ok: false, costUsd: 0.0003 });
    expect(await ask({ status: 500 }, { price })).not.toHaveProperty("costUsd");
    expect(await ask(counted(undefined), { price })).not.toHaveProperty("costUsd");
  });

  test("counts that a relay has left empty or at 0 do not make a reply free", async ({ vendor }) => {
    const { ask } = await vendor("chat");
    for (const usage of [{}, { prompt_tokens: 0, completion_tokens: 0 }, { total_tokens: 110 }])
      expect(await ask(counted(usage), { price })).not.toHaveProperty("costUsd");
    const reply = {
      candidates: [{ content: { role: "model", parts: [{ text: "Hi" }] }, finishReason: "STOP" }],
      usageMetadata: { promptTokenCount: 0, candidatesTokenCount: 0 },
    };
    const attempt = await (await vendor("gemini")).ask({ events: [reply] }, { price });
    expect([attempt.ok, attempt.costUsd]).toEqual([true, undefined]);
  });

  test("it is never negative", async ({ vendor }) => {
    const reply = counted({ prompt_tokens: 10, completion_tokens: -500, prompt_cache_hit_tokens: 20 });
    expect((await (await vendor("chat")).ask(reply, { price })).costUsd).toBe(0.00001);
  });
});

describe("whose list applies", () => {
  const tariffAt = async (endpoints, model, api_base) => {
    const [endpoint] = await endpoints({ model, api_base, api_keys: [API_KEY] });
    return tariffOf(endpoint);
  };

  test.for([
    ["openai/gpt-5.4", undefined, "openai", "gpt-5.4"],
    ["openai/gpt-5-20250807", undefined, "openai", "gpt-5"],
    ["anthropic/claude-sonnet-4.6", undefined, "anthropic", "claude-sonnet-4-6"],
    ["deepseek/deepseek-chat", undefined, "deepseek", "deepseek-chat"],
    ["groq/openai/gpt-oss-120b", undefined, "groq", "openai/gpt-oss-120b"],
    ["openrouter/openai/gpt-4.1", undefined, "openrouter", "openai/gpt-4.1"],
    ["azure/gpt-5.4", "https://mine.openai.azure.com", "openai", "gpt-5.4"],
    ["openai/grok-3", "https://api.x.ai/v1", "x-ai", "grok-3"],
    ["openai/gpt-5.4", "https://relay.example.com/v1", "openai", "gpt-5.4"],
  ])("%s at %s is %s's", async ([model, base, vendor, id], { endpoints }) => {
    expect(listedTariff(vendor, id)).toBeDefined();
    expect(await tariffAt(endpoints, model, base)).toEqual(listedTariff(vendor, id));
  });

  test.for([
    ["openai/no-such-model"],
    ["openai/whisper-1"],
    ["ollama/gpt-4o"],
    ["vllm/deepseek-chat"],
    ["lmstudio/openai/gpt-oss-20b"],
    ["litellm/gpt-5.4"],
    ["openai/gpt-4o", "http://localhost:11434/v1"],
    ["openai/gpt-oss-120b", "http://gpu-box:8000/v1"],
    ["deepseek/deepseek-r1", "http://gpu-box:8000/v1"],
    ["zai/glm-5.2"],
  ])("%s at %s has no price", async ([model, base], { endpoints }) => {
    expect(await tariffAt(endpoints, model, base)).toBeUndefined();
  });
});

test("every model of the library costs here what it costs there, by size of prompt, date and hour", async () => {
  const times = ["2025-01-01T02:00:00Z", "2026-10-20T08:00:00Z", "2027-01-01T20:00:00Z"].map((time) => new Date(time));
  const usages = [1000, 400_000].map((inputTokens) => ({
    ...{ inputTokens, outputTokens: 70 },
    ...{ cachedInputTokens: 300, cacheWriteTokens: 200 },
  }));
  let compared = 0;
  for (const vendor of await waitForUpdate()) {
    for (const { id } of vendor.models) {
      const tariff = listedTariff(vendor.id, id);
      for (const [time, usage] of times.flatMap((time) => usages.map((usage) => [time, usage]))) {
        const rates = tariff && ratesAt(tariff, time);
        const theirs = listed(usage, vendor.id, id, time);
        if (rates) expect(costOf(usage, rates), `${vendor.id} ${id}`).toBeCloseTo(theirs, 9);
        else expect(theirs ?? 0, `${vendor.id} ${id}`).toBe(0);
        compared += Number(Boolean(rates));
      }
    }
  }
  expect(compared).toBeGreaterThan(8000);
});

test("half a price, or one that is no number, is an error that names the key", async ({ endpoints }) => {
  const entry = { model: "ollama/x" };
  await expect(endpoints({ ...entry, price: { input: 1 } })).rejects.toThrow("model_list[0].price.output: missing");
  await expect(endpoints({ ...entry, price: 3 })).rejects.toThrow(/model_list\[0\].price: .*Expected an object/);
  await expect(endpoints({ ...entry, price: { input: "$1", output: 1 } })).rejects.toThrow(
    /model_list\[0\].price.input: "\$1" .*Expected a number from 0.$/,
  );
});
