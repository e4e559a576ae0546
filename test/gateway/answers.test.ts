import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect } from "vitest";
import { containing, MEMBER, test } from "../support/harness.ts";
import { eventually } from "../support/http.ts";
import { API_KEY, latch, says } from "../support/model.ts";

async function answering(site, text, config) {
  site.model.script = () => says(text);
  return site.configure(config).gateway();
}

const sends = (site) => site.telegram.callsOf("sendMessage");
const THREE_PARTS = ["a", "b", "c"].map((letter) => `**${letter}** ${letter.repeat(3000)}`).join("\n");

describe.concurrent("an answer", () => {
  test("that delivery has not heard of is sent ahead of its chat's next", async ({ site }) => {
    await answering(site, "One.");
    site.telegram.say(MEMBER, "First");
    await eventually(() => expect(site.query("SELECT status FROM outbox")).toEqual([{ status: "sent" }]));
    // As a worker leaves it if it dies between its commit and its word to the bus.
    site.query(`INSERT INTO outbox (conversation, run, kind, channel, recipient, address, body, status, created_at)
      SELECT conversation, 'run-lost', kind, channel, recipient, address, body, 'pending', created_at FROM outbox`);
    site.model.script = () => says("Two.");
    site.telegram.say(MEMBER, "Second");
    await site.sees(MEMBER, "One.", "One.", "Two.");
  });

  test("prose and then a long code block: every part fits, and the block reopens with its language", async ({
    site,
  }) => {
    const prose = "Some words & more. ".repeat(185).trim();
    const code = Array.from({ length: 100 }, (_, n) => `  if (a < b && c_${n} > 0) return run<T>("line ${n}", x * 2);`);
    await answering(site, `${prose}\n\n\`\`\`ts\n${code.join("\n")}\n\`\`\`\n\nThe end.`);
    site.telegram.say(MEMBER, "Code, please");
    await site.answered(MEMBER, expect.stringMatching(/The end\.$/));

    const messages = site.telegram.messages(MEMBER);
    expect(messages).toHaveLength(3);
    for (const { html } of messages) expect(html).toContain('<pre><code class="language-ts">  if (a &lt; b');
    expect(messages.map(({ text }) => text).join("\n")).toBe(`${prose}\n\n${code.join("\n")}\n\nThe end.`);
  });

  test("three times the limit arrives whole, in order and in its topic, quoting the question once", async ({
    site,
  }) => {
    const lines = Array.from({ length: 400 }, (_, n) => `Line ${n} 😀 of a very long answer`);
    await answering(site, lines.join("\n"));
    const question = site.telegram.say(-50, "Tell me all", { topic: 7 });
    await eventually(() => expect(site.telegram.texts(-50, 7).join("\n")).toBe(lines.join("\n")));
    expect(site.telegram.messages(-50).map(({ quote }) => quote)).toEqual([
      question.message_id,
      undefined,
      undefined,
      undefined,
    ]);
  });

  test("when Telegram cannot parse part 2 of 3, only that part is sent again, as plain text", async ({ site }) => {
    const refusal = { status: 400, description: "Bad Request: can't parse entities" };
    site.telegram.fail("sendMessage", refusal, { when: ({ text }) => text.includes("bbb") });
    await answering(site, THREE_PARTS);
    site.telegram.say(MEMBER, "Go");
    await site.sees(MEMBER, ...["a", "b", "c"].map((letter) => `${letter} ${letter.repeat(3000)}`));
    expect(sends(site).map(({ params }) => params.parse_mode)).toEqual(["HTML", "HTML", undefined, "HTML"]);
  });

  test("arrives without the quote if the question was deleted", async ({ site }) => {
    const slow = latch();
    site.model.queue.push(says("Here.", slow));
    await site.configure().gateway();
    site.telegram.delete(-50, site.telegram.say(-50, "Oops").message_id);
    slow.open();
    await site.sees(-50, "Here.");
  });

  test("a reply chain in an ordinary group is no topic", async ({ site }) => {
    await answering(site, "Yes.");
    site.telegram.say(-50, "First");
    site.telegram.say(-50, "Second", { message_thread_id: 1 });
    await site.sees(-50, "Yes.", "Yes.");
    expect(site.model.lastMessages).toHaveLength(4);
  });

  test("shows no key, but leaves example code alone", async ({ site }) => {
    await answering(site, `Keys: ${API_KEY} and ghp_${"a1".repeat(18)}. Set password = "example".`);
    site.telegram.say(MEMBER, "Go");
    await site.sees(MEMBER, 'Keys: [FILTERED] and [FILTERED]. Set password = "example".');
  });

  test("says so when max_tokens cut it off", async ({ site }) => {
    site.model.queue.push(says("It was a dark and", { finish: "length" }));
    await site.configure().gateway();
    site.telegram.say(MEMBER, "Go");
    await site.sees(MEMBER, "It was a dark and\n\n⚠️ This answer was cut off at the max_tokens limit.");
  });

  test("says so below the code block that it was cut off in", async ({ site }) => {
    site.model.queue.push(says("```\na\n```\n````md\n```\nb", { finish: "length" }));
    await site.configure().gateway();
    site.telegram.say(MEMBER, "Go");
    await site.sees(MEMBER, "a\n\n```\nb\n\n⚠️ This answer was cut off at the max_tokens limit.");
    expect(site.telegram.messages(MEMBER)[0].html).toContain("b</code></pre>\n\n⚠️");
  });
});

describe.concurrent("when the send goes wrong", () => {
  test("a 429 is waited out and the answer comes once, while other chats carry on", async ({ site }) => {
    site.telegram.fail("sendMessage", { status: 429, retryAfter: 8 });
    await answering(site, "Done.");
    site.telegram.say(MEMBER, "Go");
    await eventually(() => expect(sends(site)).toHaveLength(1));
    site.telegram.say(2, "Go");
    await site.sees(MEMBER, "Done.");

    expect(sends(site).map(({ params }) => params.chat_id)).toEqual(["1", "2", "1"]);
    expect(sends(site)[2].at - sends(site)[0].at).toBeGreaterThanOrEqual(7990);
  });

  test("a 500 is retried with no mark, and later answers stay behind it", async ({ site }) => {
    site.telegram.fail("sendMessage", { status: 500 }, { times: 2 });
    site.model.queue.push(says("First."));
    await answering(site, "Second.");
    site.telegram.say(MEMBER, "one");
    site.telegram.say(MEMBER, "two");
    await site.sees(MEMBER, "First.", "Second.");
  });

  test("a send that hangs is repeated, and marked as a possible repeat", async ({ site }) => {
    site.telegram.fail("sendMessage", { loseReply: true });
    const gateway = await answering(site, "Done.");
    site.telegram.say(MEMBER, "Go");
    await site.sees(MEMBER, "Done.", "↻ Possible repeat\nDone.");
    expect(gateway.stdout).toContain("Telegram did not answer in time.");
  });

  test("a platform that is slower than the timeout gets one repeat, and not one after another", async ({ site }) => {
    const slow = {
      get until() {
        return sleep(11_000);
      },
    };
    site.telegram.fail("sendMessage", slow, { times: 99 });
    await answering(site, "Done.");
    site.telegram.say(MEMBER, "Go");
    await sleep(20_000);
    await eventually(() => expect(site.query("SELECT status FROM outbox")).toEqual([{ status: "sent" }]));
    await site.sees(MEMBER, "Done.", "↻ Possible repeat\nDone.");
  });

  test("a part that is refused even as plain text leaves a notice in its place", async ({ site }) => {
    const refusal = { status: 400, description: "Bad Request: NEW_REASON" };
    site.telegram.fail("sendMessage", refusal, { when: ({ text }) => text.includes("bbb"), times: 2 });
    site.telegram.fail("sendMessage", { status: 429, retryAfter: 1 }, { when: ({ text }) => text.includes("⚠️") });
    await answering(site, THREE_PARTS);
    site.telegram.say(MEMBER, "Go");
    await site.sees(
      MEMBER,
      containing("aaa"),
      "⚠️ A part of my answer could not be sent.\nTelegram answered 400: Bad Request: NEW_REASON",
      containing("ccc"),
    );
  });

  test("a part of the greatest length still has room for the mark", async ({ site }) => {
    site.telegram.fail("sendMessage", { reset: true });
    await answering(site, "x".repeat(5000));
    site.telegram.say(MEMBER, "Go");
    await site.sees(MEMBER, `↻ Possible repeat\n${"x".repeat(4078)}`, "x".repeat(922));
  });

  test("a refusal for good is logged and recorded, and holds nothing up", async ({ site }) => {
    site.telegram.fail(
      "sendMessage",
      { status: 403, description: "Forbidden: bot was blocked by the user" },
      { times: 2 },
    );
    site.model.queue.push(says("First."));
    const gateway = await answering(site, "Second.");
    site.telegram.say(MEMBER, "one");
    site.telegram.say(MEMBER, "two");
    await site.sees(MEMBER, "Second.");
    expect(gateway.stdout).toMatch(/\[ERROR\] delivery: An answer cannot be delivered .*blocked by the user/);
    expect(site.query("SELECT status, error FROM outbox WHERE id = 1")).toEqual([
      { status: "failed", error: containing("blocked") },
    ]);
  });
});

describe.concurrent("pacing", () => {
  test("by default, one chat gets a burst of three and then one message a second", async ({ site }) => {
    await answering(site, "x".repeat(4078 * 6), { channel: { rate_limit: undefined } });
    site.telegram.say(MEMBER, "Go");
    await eventually(() => expect(sends(site)).toHaveLength(6));
    const asked = site.model.requests[0].at;
    for (const n of [3, 4, 5]) expect(sends(site)[n].at - asked).toBeGreaterThanOrEqual((n - 2) * 1000 - 10);
  });

  test("the overall limit holds across chats", async ({ site }) => {
    await answering(site, "Hi.", { channel: { allow_from: ["*"], rate_limit: { per_chat: 0, overall: 4 } } });
    for (let chat = 11; chat <= 21; chat++) site.telegram.say(chat, "Hi");
    await eventually(() => expect(sends(site)).toHaveLength(11));
    expect(sends(site)[10].at - site.model.requests[0].at).toBeGreaterThanOrEqual(1990);
  });
});
