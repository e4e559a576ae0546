import { describe, expect } from "vitest";
import { test } from "../support/contract.ts";
import { containing } from "../support/harness.ts";
import { eventually } from "../support/http.ts";
import { calls, says } from "../support/model.ts";

const fault = (status, headers, message = "Planted fault") => ({ status, headers, body: { error: { message } } });
const modelsAsked = ({ model }) => model.requests.map(({ body }) => body.model);
const keysUsed = ({ model }) => model.requests.map(({ headers }) => headers.authorization.slice(-1));
const entry = ({ model }, name, more) => ({ model_name: name, model: `openai/${name}`, api_base: model.url, ...more });
const withBackup = { models: ["backup"], defaults: { model_fallbacks: ["backup"] } };

async function exchange(chat, text, count) {
  chat.say(text);
  // An overflow orders a summary, which is a run too, and may end at any moment after the turn.
  const ended = "SELECT 1 FROM runs WHERE cause = 'message' AND ended_at IS NOT NULL";
  await eventually(() => expect(chat.site.query(ended)).toHaveLength(count));
  await chat.settled();
}

describe.concurrent("failover", () => {
  test.for([401, 402, 404, 429, 503])(
    "after %i the next model is asked at once, and first from then on",
    async (status, { chat }) => {
      chat.model.script = ({ model }) => (model === "test" ? fault(status) : says("From the backup."));
      await chat.start(withBackup, ["-d"]);
      await exchange(chat, "One", 1);
      await exchange(chat, "Two", 2);

      const note = new RegExp(`^↻ test .+ \\(${status}\\); trying backup$`);
      await chat.sees(chat.dm, expect.stringMatching(note), "From the backup.", "From the backup.");
      expect(modelsAsked(chat)).toEqual(["test", "backup", "backup"]);
      expect(chat.events("run.waiting")).toEqual([]);
      expect(chat.gateway.stdout).toMatch(
        /LLM call failed {iteration=1, model=test[\s\S]*Fallback: succeeded with openai\/backup after 2 attempts/,
      );
    },
  );

  test("waiting begins when none is left, and a cooldown keeps nobody out of the retry", async ({ chat }) => {
    chat.model.queue.push(fault(503), fault(503));
    await chat.start(withBackup);
    await exchange(chat, "Hi", 1);
    await chat.answered(chat.dm, "Hello.");
    expect(modelsAsked(chat)).toEqual(["test", "backup", "test"]);
    const types = chat.site.query(
      "SELECT type FROM events WHERE type IN ('model.failed', 'run.waiting') ORDER BY position",
    );
    expect(types.map(({ type }) => type)).toEqual(["model.failed", "model.failed", "run.waiting"]);
  });

  test("a retry passes over a refused key and a long Retry-After, and the chat is told of each", async ({ chat }) => {
    const faults = { test: fault(401), slow: fault(429, { "retry-after": "200" }), backup: fault(500) };
    chat.model.script = ({ model }) => faults[model];
    await chat.start({ models: ["slow", "backup"], defaults: { model_fallbacks: ["slow", "backup"] } });
    await exchange(chat, "Hi", 1);
    expect(modelsAsked(chat)).toEqual(["test", "slow", "backup", "backup", "backup"]);
    await chat.answered(
      chat.dm,
      expect.stringMatching(/backup is having trouble[\s\S]*test refused the API key.*slow is rate limited/),
    );
  });

  test("a refused request goes to no other model and cools no key, and /clear needs no model", async ({ chat }) => {
    chat.model.queue.push(fault(400, {}, "Error 503 in messages[2]"));
    await chat.start(withBackup);
    await exchange(chat, "One", 1);
    await chat.answered(chat.dm, containing("refused the request"));
    expect(await chat.command("clear")).toContain("Cleared");
    await exchange(chat, "Two", 2);
    expect(modelsAsked(chat)).toEqual(["test", "test"]);
  });

  test.for(["No tools here", "prompt is too long"])(
    "a fallback that says %s does not shut out a model that has recovered",
    async (words, { chat }) => {
      chat.model.queue.push(fault(500));
      chat.model.script = ({ model }) => (model === "backup" ? fault(400, {}, words) : says("Back."));
      await chat.start(withBackup);
      await exchange(chat, "One", 1);
      await exchange(chat, "Two", 2);
      expect([modelsAsked(chat), chat.statuses]).toEqual([
        ["test", "backup", "test", "test"],
        ["completed", "completed"],
      ]);
    },
  );

  test("while the model is out of credit, a small fallback gets less history", async ({ chat }) => {
    await chat.start(withBackup);
    await exchange(chat, "One", 1);
    const small = ({ length }) => (length > 2 ? fault(400, {}, "prompt is too long") : says("Fits."));
    chat.model.script = ({ model, messages }) => (model === "test" ? fault(402) : small(messages));
    await exchange(chat, "Two", 2);
    await exchange(chat, "Three", 3);
    expect(chat.platform.read(chat.dm).filter((text) => text === "Fits.")).toHaveLength(2);
  });

  test("keys and entries of one name take turns request by request, and one that fails sits out", async ({ chat }) => {
    const model_list = [
      entry(chat, "test", { api_keys: ["dummy-key-a", "dummy-key-b"] }),
      entry(chat, "test", { api_keys: ["dummy-key-c"] }),
    ];
    const look = calls("list_dir", { path: "." });
    chat.model.queue.push(look, look, look, look, fault(429), look, look, look);
    await chat.start({ model_list });
    await exchange(chat, "Hi", 1);
    expect(keysUsed(chat).join("")).toBe("abcabcaca");
    expect(chat.platform.read(chat.dm)[0]).toContain("The model is rate limited (429); trying its next key or entry");
  });

  test("an entry's own fallbacks come first, and a bare id borrows the address and key", async ({ chat }) => {
    chat.model.queue.push(fault(503), fault(503));
    const model_list = [
      entry(chat, "test", { api_keys: ["dummy-key-a"], fallbacks: ["own", "test__key_1"] }),
      entry(chat, "own", { api_keys: ["dummy-key-b"] }),
    ];
    await chat.start({ model_list, defaults: { model_fallbacks: ["bare-id"] } });
    await exchange(chat, "Hi", 1);
    expect([modelsAsked(chat), keysUsed(chat)]).toEqual([
      ["test", "own", "bare-id"],
      ["a", "b", "a"],
    ]);
  });

  test("a fallback that cannot be used is named at start, and left out", async ({ chat }) => {
    chat.model.queue.push(fault(401));
    const gateway = await chat.start({ models: ["backup"], defaults: { model_fallbacks: ["groq/llama", "backup"] } });
    expect(gateway.stdout).toMatch(/A fallback is ignored.*GROQ_API_KEY/);
    await exchange(chat, "Hi", 1);
    expect(modelsAsked(chat)).toEqual(["test", "backup"]);
  });

  test("rpm passes a model over, and the last one is waited for without spending a retry", async ({ chat }) => {
    await chat.start({ ...withBackup, model: { rpm: 1 } });
    await exchange(chat, "One", 1);
    await exchange(chat, "Two", 2);
    chat.say("Three");
    await chat.answered(chat.dm, expect.stringMatching(/^↻ Waiting .+ for the model's rpm limit$/));
    expect(modelsAsked(chat)).toEqual(["test", "backup"]);
    expect(chat.events("run.waiting")).toMatchObject([{ reason: "pace" }]);
    chat.say("/stop");
    await chat.answered(chat.dm, "Stopped.");
  });
});

test("routing gives simple messages to the light model, until the chat chooses", async ({ chat }) => {
  await chat.start({ models: ["small"], defaults: { routing: { enabled: true, light_model: "small" } } }, ["-d"]);
  await exchange(chat, "Hi", 1);
  await exchange(chat, "Fix this:\n```\nx = 1\n```", 2);
  await chat.command("model test");
  await exchange(chat, "Hi", 3);
  expect(modelsAsked(chat)).toEqual(["small", "test", "test"]);
  expect(chat.gateway.stdout).toContain(
    "Model routing: light model selected {agent_id=main, score=0, threshold=0.35, light_model=small",
  );
  expect(chat.gateway.stdout).toContain("Model routing: primary model selected {agent_id=main, score=0.4,");
});
