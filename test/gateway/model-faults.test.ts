import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { asked, isSummary, questionsOf } from "../support/agents.ts";
import { containing, MEMBER, test } from "../support/harness.ts";
import { eventually, freePort } from "../support/http.ts";
import { API_KEY, calls, delta, LocalModel, latch, says, wordsOf } from "../support/model.ts";

async function ask(site, replies, config) {
  site.model.queue.push(...replies);
  const gateway = await site.configure({ feedback: { enabled: false }, ...config }).gateway();
  site.telegram.say(MEMBER, "Hi");
  return gateway;
}

const questions = (site) => site.model.lastMessages.filter(({ role }) => role === "user").map(wordsOf);

describe.concurrent("when the model fails", () => {
  test("a 429 is retried no sooner than Retry-After, and the wait holds no worker", async ({ site }) => {
    await ask(site, [{ status: 429, headers: { "retry-after": "4" } }], { defaults: { max_parallel_turns: 1 } });
    site.telegram.say(2, "Other");
    await site.sees(MEMBER, "Hello.");
    const { requests } = site.model;
    expect(requests.map(({ body }) => wordsOf(body.messages.at(-1)))).toEqual(["Hi", "Other", "Hi"]);
    expect(requests[2].at - requests[0].at).toBeGreaterThanOrEqual(3990);
  });

  for (const message of [
    "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]",
    "'max_tokens' or 'max_completion_tokens' is too large: 32768. This model's maximum context length is 32768 tokens",
    "This model's maximum context length is 8192 tokens. However, you requested 33668 tokens (900 in the messages, 32768 in the completion).",
  ]) {
    test(`max_tokens is left out, and the history kept, after: ${message}`, async ({ site }) => {
      const gateway = await ask(site, [says("First."), { status: 400, body: { error: { message } } }]);
      site.telegram.say(MEMBER, "Again");
      await site.sees(MEMBER, "First.", "Hello.");
      expect(site.model.requests.map(({ body }) => body.max_tokens)).toEqual([32768, 32768, undefined]);
      expect(questions(site)).toEqual(["Hi", "Again"]);
      expect(gateway.stdout).toContain("Lower agents.defaults.max_tokens");
    });
  }

  test("keys that a provider echoes are masked, wherever they were configured", async ({ site }) => {
    const model = {
      custom_headers: { "Team-Auth": "header-value", "X-Title": "My chat bot" },
      api_base: `${site.model.url.replace("//", "//u:p@ss-word@")}`,
    };
    const gateway = await ask(site, [{ status: 401, body: { error: "header-value p@ss-word My chat bot" } }], {
      model,
    });
    await site.sees(MEMBER, containing("HTTP 401: [FILTERED] [FILTERED] My chat bot"));
    await gateway.kill("SIGTERM");
    const stored = readFileSync(join(site.home, "data", "picoclaw.db"), "latin1");
    expect(stored).toContain("[FILTERED] [FILTERED] My chat bot");
    expect(stored + gateway.stdout).not.toMatch(new RegExp(`header-value|ss-word|${API_KEY}`));
  });

  test("a turn too large for the window loses its tool results, and the turns before it stay", async ({ site }) => {
    site.write("big", "x".repeat(60_000));
    await ask(site, [says("First."), calls("read_file", { path: "big" })], {
      defaults: { context_window: 8000, max_tokens: 1000 },
    });
    site.telegram.say(MEMBER, "Read");
    site.telegram.say(MEMBER, "Thanks");
    await site.sees(MEMBER, "First.", "Hello.", "Hello.");
    expect(questions(site)).toEqual(["Hi", "Read", "Thanks"]);
    expect(site.model.results).toEqual(["(The result was left out.)"]);
  });

  test("a wait of an hour is reported and not sat out", async ({ site }) => {
    await ask(site, [{ status: 429, headers: { "retry-after": "3600" } }]);
    await site.sees(MEMBER, containing("is rate limited. It asks for a wait of 60 min."));
  });

  test("unreachable: the person is told, and the question is remembered for when it is back", async ({ site }) => {
    const port = await freePort();
    const gateway = await ask(site, [], { model: { api_base: `http://127.0.0.1:${port}/v1` } });
    await site.sees(
      MEMBER,
      expect.stringMatching(/^⚠️ The model test could not be reached\. I tried 3 times\.\n\n.*ECONNREFUSED/),
    );
    expect(gateway.stdout.match(/\[WARN\] agent: LLM call failed .*reason=network/g)).toHaveLength(3);

    site.model.close();
    site.model = await LocalModel.start({ port });
    site.telegram.say(MEMBER, "Try again");
    await site.answered(MEMBER, "Hello.");
    expect(site.model.lastMessages.map(({ role }) => role)).toEqual(["system", "user", "assistant", "user"]);
  });

  test("a wrong key is not retried, and the provider's echo of it is masked", async ({ site }) => {
    await ask(site, [{ status: 401, body: { error: { message: `Incorrect API key: ${API_KEY}` } } }]);
    await site.sees(
      MEMBER,
      expect.stringMatching(/refused the API key.*api_keys.*\n\nHTTP 401: Incorrect API key: \[FILTERED\]$/),
    );
    expect(site.model.requests).toHaveLength(1);
  });

  test("a huge error page makes one short message", async ({ site }) => {
    await ask(site, [{ status: 400, body: "<html>```@everyone ".repeat(5000) }]);
    await eventually(() => expect(site.query("SELECT status FROM outbox")).toEqual([{ status: "sent" }]));
    expect(site.telegram.texts(MEMBER)).toEqual([
      expect.stringMatching(/^⚠️ The model test refused the request\.\n\n.{100,600}$/),
    ]);
  });

  test("silence, a cut stream and a streamed error are retried, and no half answer shows", async ({ site }) => {
    const half = delta({ content: "Half an" });
    const faults = [
      latch(),
      { events: [half], end: "cut" },
      { events: [half, { error: { message: "the context went away" } }] },
    ];
    await ask(site, faults, { model: { request_timeout: 3 }, defaults: { max_llm_retries: 3 } });
    await site.sees(MEMBER, "Hello.");
    expect(site.query("SELECT type FROM events WHERE type IN ('model.failed', 'context.compacted')")).toEqual(
      Array(3).fill({ type: "model.failed" }),
    );
  });

  test("empty replies are retried, then reported as empty", async ({ site }) => {
    await ask(site, Array(3).fill({ events: [delta({ content: null }, "stop"), "data: [DONE]"] }));
    await site.sees(MEMBER, containing("gave an empty reply. I tried 3 times."));
  });

  test("a message that the provider refuses does not spoil the next turn", async ({ site }) => {
    await ask(site, [{ status: 400 }]);
    site.telegram.say(MEMBER, "Another");
    await site.sees(MEMBER, containing("refused the request"), "Hello.");
    expect(questions(site)).toEqual(["Another"]);
  });

  test("a refused turn keeps its calls, so that the model does not repeat them", async ({ site }) => {
    await ask(site, [calls("exec", { command: "echo refused-text" }), { status: 400 }]);
    await site.answered(MEMBER, containing("refused the request"));
    site.telegram.say(MEMBER, "Another");
    await site.answered(MEMBER, "Hello.");
    expect(site.model.lastMessages[2].tool_calls[0].function.name).toBe("exec");
    expect(site.model.results).toEqual(["(The result was left out.)"]);
  });

  test("an overflow leaves out older turns, and gives up when there are none", async ({ site }) => {
    const overflow = { status: 500, body: { error: { message: "Context size has been exceeded." } } };
    await ask(site, [says("1"), says("2"), overflow, says("3"), says("A summary.")]);
    site.telegram.say(MEMBER, "Two");
    site.telegram.say(MEMBER, "Three");
    await site.sees(MEMBER, "1", "2", "3");
    await eventually(() => expect(site.query("SELECT 1 FROM summaries")).toHaveLength(1));
    expect(questionsOf(site.model.requests[3].body)).toEqual(["Two", "Three"]);

    site.model.script = () => overflow;
    site.telegram.say(MEMBER, "Four");
    await site.answered(MEMBER, containing("cannot fit this turn"));
    const tries = asked(site.model, (body) => !isSummary(body)).slice(4);
    expect(tries.map(questionsOf)).toEqual([["Two", "Three", "Four"], ["Three", "Four"], ["Four"]]);
  });

  test("history is kept within context_window", async ({ site }) => {
    site.model.script = (body) => (isSummary(body) ? { status: 400 } : says("Hello."));
    await ask(site, [], { defaults: { context_window: 2000, max_tokens: 1000 } });
    for (const letter of "abcd") site.telegram.say(MEMBER, letter.repeat(1000));
    await site.sees(MEMBER, ...Array(5).fill("Hello."));
    const last = asked(site.model, (body) => !isSummary(body)).at(-1);
    expect(questionsOf(last).map(([letter]) => letter)).toEqual(["b", "c", "d"]);
  });

  test("reasoning goes back after a restart, and is never posted", async ({ site }) => {
    const thought = {
      events: [delta({ reasoning_content: "A private thought." }), delta({ content: "Yes." }, "stop")],
    };
    const gateway = await ask(site, [thought], { feedback: { enabled: true } });
    await site.sees(MEMBER, "Yes.");
    await gateway.kill("SIGTERM");
    await site.gateway();
    site.telegram.say(MEMBER, "Sure?");
    await site.sees(MEMBER, "Yes.", "Hello.");
    expect(site.model.lastMessages[2]).toEqual({
      role: "assistant",
      content: "Yes.",
      reasoning_content: "A private thought.",
    });
  });
});
