import { describe, expect } from "vitest";
import { asked, isSummary, isTask, obedient, order } from "../support/agents.ts";
import { GUEST, test } from "../support/contract.ts";
import { CAPTURED, clientOf, forked, runOf } from "../support/debug.ts";
import { containing, crashing, MEMBER } from "../support/harness.ts";
import { eventually } from "../support/http.ts";
import { API_KEY, calls, echo, rounds, says } from "../support/model.ts";

/** The local model counts 100 tokens in and 10 out, so each call costs 10 cents. */
const price = { input: 500, output: 5000 };

const capped = (max_cost_usd, defaults) => ({
  feedback: { enabled: false },
  model: { price },
  defaults: { max_cost_usd, ...defaults },
});

const look = calls("list_dir", { path: "." });
const spending = ({ site }) =>
  Object.fromEntries(
    site.query("SELECT payer, round(usd, 9) AS usd FROM spending").map(({ payer, usd }) => [payer, usd]),
  );
const spentByRun = ({ site }) => site.query("SELECT spent_usd FROM runs ORDER BY number").map((run) => run.spent_usd);

describe.concurrent("a run's cost", () => {
  test("is the sum of its attempts; a fork is charged only its own, and to no chat", async ({ chat, site }) => {
    chat.model.script = rounds(look, says("Done."));
    await chat.start(capped());
    chat.say("Look");
    const client = clientOf(site);
    const run = await runOf(client, "Look");
    expect(run).toMatchObject({ costUsd: 0.2, spentUsd: 0.2 });
    expect(await forked(client, run, "before_model_call", CAPTURED)).toMatchObject({ costUsd: 0.2, spentUsd: null });
    expect(await forked(client, run, "after_tool_call")).toMatchObject({ costUsd: 0.2, spentUsd: 0.1 });
    expect(spentByRun(chat)).toEqual([0.2, null, 0.1]);
    expect(spending(chat)).toEqual({ "chat:telegram:1": 0.2 });
  });

  test("comes from the price list, and is null for a model that is not in it", async ({ chat, site }) => {
    await chat.start({ models: ["gpt-4o-mini"] });
    chat.say("Unlisted");
    expect(await runOf(clientOf(site), "Unlisted")).toMatchObject({ inputTokens: 100, costUsd: null });
    await chat.settled();
    await chat.command("model gpt-4o-mini");
    chat.say("Listed");
    expect(await runOf(clientOf(site), "Listed")).toMatchObject({ costUsd: 0.000021 });
    expect(spentByRun(chat)).toEqual([null, 0.000021]);
  });

  test("names the key of each attempt, and a fallback that borrows a key does not borrow the price", async ({
    chat,
    site,
  }) => {
    const keys = [`${API_KEY}-a`, `${API_KEY}-b`];
    const entry = { model_name: "test", model: "openai/test", api_base: chat.model.url, api_keys: keys, price };
    chat.model.queue.push(says("One."), ...Array(4).fill({ status: 401 }));
    await chat.start(
      {
        defaults: { model_fallbacks: ["bare", "openai/other"] },
        model_list: [{ model_name: "first", model: "ollama/x" }, entry],
      },
      [],
      { env: { OPENAI_API_KEY: `${API_KEY}-c`, OPENAI_BASE_URL: chat.model.url } },
    );
    const names = { a: "model_list[1].api_keys[0]", b: "model_list[1].api_keys[1]", c: "OPENAI_API_KEY" };
    chat.say("First");
    expect(await runOf(clientOf(site), "First")).toMatchObject({ credential: names.a, costUsd: 0.1 });
    chat.say("Second");
    expect(await runOf(clientOf(site), "Second")).toMatchObject({ credential: names.c, answer: "Hello." });
    const used = chat.model.requests.map(({ headers }) => headers.authorization.at(-1));
    expect(used.join("")).toBe("abaabc");
    expect(chat.events("model.requested").map(({ model }) => model.credential)).toEqual(used.map((key) => names[key]));

    chat.model.queue.push({ status: 401 });
    site.configure({ defaults: { model_fallbacks: ["bare"] }, model: { price } });
    await chat.gateway.kill("SIGTERM");
    await chat.restart();
    chat.say("Third");
    expect(await runOf(clientOf(site), "Third")).toMatchObject({ model: "bare", costUsd: null });
  });
});

describe.concurrent("max_cost_usd", () => {
  test("per_run stops a turn before its next call, and the next turn starts from nothing", async ({ chat }) => {
    chat.model.script = () => look;
    await chat.start(capped({ per_run: 0.8 }));
    chat.say("Go on for ever");
    await chat.sees(chat.dm, containing("this turn has reached its cost limit of $0.80"));
    expect(chat.platform.read(chat.dm)[0]).toContain("max_cost_usd.per_run");
    expect(chat.model.requests).toHaveLength(8);
    expect(chat.events("run.ended")).toMatchObject([{ status: "failed", reason: "cost_limit" }]);
    chat.model.script = echo;
    chat.say("Hi");
    await chat.answered(chat.dm, "Re: Hi");
  });

  test("an answer that is paid for is delivered, whatever it has cost", async ({ chat }) => {
    await chat.start(capped({ per_run: 0.01 }));
    chat.say("Hi");
    await chat.sees(chat.dm, "Hello.");
  });

  test("failed attempts count, so retries end too", async ({ chat }) => {
    chat.model.script = () => ({ thought: "Hm" });
    await chat.start(capped({ per_run: 0.2 }, { max_llm_retries: 9 }));
    chat.say("Hi");
    await chat.sees(chat.dm, containing("max_cost_usd.per_run"));
    expect(chat.model.requests).toHaveLength(2);
  });

  test("tasks, and their tasks, share the per_run of the turn that began it", async ({ chat }) => {
    chat.model.script = obedient;
    await chat.start(capped({ per_run: 0.3 }));
    chat.say(order("subagent", { task: order("subagent", { task: order("list_dir", { path: "." }) }) }));
    await chat.sees(chat.dm, containing("max_cost_usd.per_run"));
    await chat.settled();
    expect(chat.statuses).toEqual(["failed", "failed", "failed"]);
    expect(spentByRun(chat)).toEqual([0.1, 0.1, 0.1]);
    expect(spending(chat)).toEqual({ "chat:telegram:1": 0.3 });
  });

  test("so do a background task and the turn that passes its result on", async ({ chat }) => {
    chat.model.script = (body) => (isTask(body) ? says("It is 42.") : obedient(body));
    await chat.start(capped({ per_run: 0.3 }));
    chat.say(order("spawn", { task: "Work it out" }));
    await chat.answered(chat.dm, expect.stringMatching(/max_cost_usd.per_run.*It is 42/s));
    expect(chat.model.requests).toHaveLength(3);
  });

  test("per_run holds for a fork, which a spent chat does not hold back", async ({ chat, site }) => {
    await chat.start(capped({ per_run: 0.2, per_chat_per_day: 0.1 }));
    chat.say("Hi");
    const run = await runOf(clientOf(site), "Hi");
    chat.model.script = () => look;
    const fork = await forked(clientOf(site), run, "before_model_call", { mockResults: { list_dir: "Nothing" } });
    expect(fork).toMatchObject({ spentUsd: 0.2, error: { message: containing("max_cost_usd.per_run") } });
  });

  test("per_chat_per_day outlasts a crash and the traces, spares other chats, and lifts the next day", async ({
    chat,
    site,
  }) => {
    chat.model.script = echo;
    const gateway = await chat.start(capped({ per_chat_per_day: 0.1 }), [], crashing("event:3"));
    chat.say("One");
    await gateway.exited;
    await chat.restart();
    await chat.sees(chat.dm, "Re: One");
    await chat.settled();
    await chat.gateway.kill("SIGTERM");
    site.query("UPDATE runs SET ended_at = 1");
    await chat.start({ ...capped({ per_chat_per_day: 0.1 }), debug: { trace_retention_days: 1 } });
    await eventually(() => expect(chat.statuses).toEqual([]));

    chat.say("Two");
    await chat.answered(chat.dm, containing("this chat has reached its daily cost limit of $0.10"));
    const other = { place: chat.platform.direct(2), from: 2 };
    chat.say("Three", other);
    await chat.answered(other.place, "Re: Three");
    expect(spending(chat)).toEqual({ "chat:telegram:1": 0.1, "chat:telegram:2": 0.1 });

    site.query("UPDATE spending SET day = day - 2");
    chat.say("Four");
    await chat.answered(chat.dm, "Re: Four");
    expect(spending(chat)).toEqual({ "chat:telegram:1": 0.1 });
  });

  test("the heartbeat, a job and a summary count toward the chat that they serve", async ({ chat, site }) => {
    site.write("HEARTBEAT.md", "- Check the disk");
    chat.model.script = obedient;
    await chat.start(capped({}, { summarize_message_threshold: 2 }));
    await chat.sees(chat.dm, containing("Check the disk"));
    chat.say(order("cron", { action: "add", message: "Stretch", at_seconds: 1 }));
    await chat.answered(chat.dm, "Re: Stretch");
    for (const text of ["One", "Two"]) {
      chat.say(text);
      await chat.answered(chat.dm, `Re: ${text}`);
    }
    await eventually(() => expect(asked(chat.model, isSummary)).not.toEqual([]));
    await eventually(() => expect(spending(chat)).toEqual({ "chat:telegram:1": chat.model.requests.length / 10 }));
  });

  test("guests share guests_per_day, and members go on", async ({ chat }) => {
    chat.model.script = echo;
    await chat.start({ ...capped({ guests_per_day: 0.2 }), open: true });
    for (const [from, answer] of [
      [MEMBER, "Re: Hi"],
      [GUEST, "Re: Hi"],
      [GUEST + 1, "Re: Hi"],
      [GUEST + 2, expect.stringMatching(/guests have reached their daily cost limit of \$0.20.*guests_per_day/)],
    ]) {
      const place = chat.platform.direct(from);
      chat.say("Hi", { place, from });
      await chat.answered(place, answer);
    }
    chat.say("Again");
    await chat.answered(chat.dm, "Re: Again");
  });

  test("it holds in the terminal, and can be set by a variable", async ({ site }) => {
    site.configure(capped());
    const env = { PICOCLAW_AGENTS_DEFAULTS_MAX_COST_USD_PER_CHAT_PER_DAY: "0.1" };
    expect(await site.run(["agent", "-m", "Hi"], { env })).toMatchObject({ code: 0, stdout: containing("Hello.") });
    expect(await site.run(["agent", "-m", "Hi"], { env })).toMatchObject({ code: 1, stdout: containing("daily") });
  });

  test("start-up names the models that a cap cannot count, and only if there is a cap", async ({ chat }) => {
    const config = { models: ["gpt-4o-mini"], defaults: { model_fallbacks: ["bare"] } };
    expect((await chat.start(config)).stdout).not.toContain("no price");
    await chat.gateway.kill();
    config.defaults.max_cost_usd = { per_run: 1 };
    expect((await chat.start(config)).stdout).toMatch(/WARN.*max_cost_usd .*no price.*\{models=\[test, ?bare\]\}/);
  });
});
