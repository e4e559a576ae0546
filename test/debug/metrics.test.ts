import { describe, expect } from "vitest";
import { Metrics } from "../../src/debug/telemetry/metrics.ts";
import { test } from "../support/contract.ts";
import { CAPTURED, clientOf, forked, runOf, tokenOf } from "../support/debug.ts";
import { delta, rounds, says } from "../support/model.ts";

const debug = { metrics: { enabled: true } };

const scrape = (site, token = tokenOf(site)) =>
  fetch(`http://127.0.0.1:${site.debugPort}/metrics`, { headers: { authorization: `Bearer ${token}` } });

const samples = (text, pattern) => text.split("\n").filter((line) => pattern.test(line));

describe.concurrent("/metrics", () => {
  test("counts runs, attempts, tokens, cost and calls, and nothing that a fork only replayed", async ({
    chat,
    site,
  }) => {
    chat.model.queue.push({ status: 429 });
    chat.model.script = rounds(
      { calls: ["list_dir", "made_up_1", "made_up_2"].map((name) => [name, { path: "." }]) },
      says("Done.", { cached: 40 }),
    );
    await chat.start({ debug, model: { price: { input: 1000, output: 2500 } } });
    chat.say("Look");
    await forked(clientOf(site), await runOf(clientOf(site), "Look"), "before_model_call", CAPTURED);
    const response = await scrape(site);
    expect(response.headers.get("content-type")).toContain("text/plain; version=0.0.4");
    const text = await response.text();
    const model = 'provider="openai",model="test"';
    const ended = 'channel="telegram",status="completed",reason="answered"';
    expect(samples(text, /^picoclaw_\w+_total/)).toEqual([
      `picoclaw_runs_total{agent="main",trigger="message",mode="live",${ended}} 1`,
      `picoclaw_runs_total{agent="main",trigger="message",mode="fork",${ended}} 1`,
      `picoclaw_model_calls_total{${model},outcome="rate_limit"} 1`,
      `picoclaw_model_calls_total{${model},outcome="ok"} 2`,
      `picoclaw_tokens_total{${model},type="input"} 200`,
      `picoclaw_tokens_total{${model},type="cached_input"} 40`,
      `picoclaw_tokens_total{${model},type="output"} 20`,
      `picoclaw_cost_usd_total{agent="main",${model},credential="model_list[0].api_keys[0]"} 0.25`,
      'picoclaw_tool_calls_total{tool="list_dir",outcome="ok"} 1',
      'picoclaw_tool_calls_total{tool="(unknown)",outcome="unknown_tool"} 2',
    ]);
    expect(text).toContain(`picoclaw_model_call_duration_seconds_count{${model}} 3`);
    expect(text).toMatch(/^process_resident_memory_bytes \d+$/m);
    expect((await scrape(site, "wrong")).status).toBe(401);
  });

  test("a count that makes no sense does not cost the turn", async ({ chat }) => {
    const usage = { prompt_tokens: -5, completion_tokens: 1 };
    chat.model.queue.push({ events: [{ ...delta({ content: "Hi" }, "stop"), usage }, "data: [DONE]"] });
    await chat.start({ debug });
    chat.say("Hi");
    await chat.sees(chat.dm, "Hi");
    expect(chat.events("run.resumed")).toEqual([]);
  });

  test("it is off unless it is asked for, and start-up says if nothing would serve it", async ({ chat, site }) => {
    await chat.start();
    expect((await scrape(site)).status).toBe(404);
    await chat.gateway.kill();
    const gateway = await chat.start({ debug: { ...debug, enabled: false } });
    expect(gateway.stdout).toContain("debug.metrics.enabled is ignored");
  });
});

test("a label takes 200 values, and then one for all others", async () => {
  const metrics = new Metrics();
  for (let index = 0; index < 500; index++)
    metrics.report({ kind: "tool", tool: `t${index % 250}`, event: { outcome: "ok" } });
  const lines = samples((await metrics.page()).text, /^picoclaw_tool_calls_total/);
  expect(lines).toHaveLength(201);
  expect([lines[0], lines[200]]).toEqual([
    'picoclaw_tool_calls_total{tool="t0",outcome="ok"} 2',
    'picoclaw_tool_calls_total{tool="(other)",outcome="ok"} 100',
  ]);
});
