import { statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { containing, MEMBER, test } from "../support/harness.ts";
import { eventually } from "../support/http.ts";
import { API_KEY, calls, latch, rounds, says, wordsOf } from "../support/model.ts";
import { storeOf } from "../support/stores.ts";
import { BOT_TOKEN } from "../support/telegram.ts";

const echo = ({ messages }) => says(`Re: ${wordsOf(messages.at(-1))}`);

describe.concurrent("a conversation", () => {
  test("a person writes, the model calls real tools, notices appear and the answer arrives", async ({ site }) => {
    site.model.script = rounds(
      calls("write_file", { path: "plan.txt", content: "one\ntwo\n" }),
      calls("exec", { command: "wc -l < plan.txt" }),
      says("The plan has **2** lines."),
    );
    await site.configure().gateway();
    site.telegram.say(MEMBER, "Write a plan");

    await site.sees(
      MEMBER,
      '✓ write_file\n{"path":"plan.txt","content":"one\\ntwo\\n"}\n✓ exec\n{"command":"wc -l < plan.txt"}',
      "The plan has 2 lines.",
    );
    expect(site.telegram.messages(MEMBER)[1].html).toBe("The plan has <b>2</b> lines.");
    expect(site.read("plan.txt")).toBe("one\ntwo\n");
    expect(site.model.results.map((result) => result.trim())).toEqual(["Wrote 8 bytes to plan.txt.", "2"]);
    const { body, headers } = site.model.requests[0];
    expect(headers.authorization).toBe(`Bearer ${API_KEY}`);
    expect(body.stream).toBe(true);
    expect(body.tools.map((tool) => tool.function.name)).toEqual([
      ...["read_file", "write_file", "edit_file", "append_file", "list_dir", "exec", "web_fetch"],
      ...["message", "send_file", "web_search", "spawn", "subagent", "cron"],
    ]);
  });

  test("runs from the environment alone, with no file", async ({ site }) => {
    site.model.script = rounds(calls("list_dir", { path: "." }), says("Empty."));
    const env = {
      PICOCLAW_CHANNELS_TELEGRAM_TOKEN: BOT_TOKEN,
      PICOCLAW_CHANNELS_TELEGRAM_BASE_URL: site.telegram.url,
      PICOCLAW_CHANNELS_TELEGRAM_ALLOW_FROM: "7,8，9",
      PICOCLAW_AGENTS_DEFAULTS_MODEL_NAME: "openai/gpt-5.4",
      PICOCLAW_AGENTS_DEFAULTS_TOOL_FEEDBACK_ENABLED: "yes",
      OPENAI_API_KEY: API_KEY,
      OPENAI_BASE_URL: site.model.url,
    };
    await site.gateway([], { env });
    for (const chat of [7, 8, 9]) site.telegram.say(chat, "What is there?");

    for (const chat of [7, 8, 9]) await site.sees(chat, '✓ list_dir\n{"path":"."}', "Empty.");
    expect(site.model.requests[0]).toMatchObject({
      body: { model: "gpt-5.4" },
      headers: { authorization: `Bearer ${API_KEY}` },
    });
  });

  test("survives a restart, and each request begins with the one before", async ({ site }) => {
    site.model.script = rounds(calls("list_dir", { path: "." }), says("Noted."));
    const first = await site.configure({ feedback: { enabled: false } }).gateway();
    site.telegram.say(MEMBER, "My cat is grey");
    await site.sees(MEMBER, "Noted.");
    const before = site.model.lastMessages;
    await first.kill("SIGTERM");

    await site.gateway();
    site.telegram.say(MEMBER, "What colour is it?");
    await site.sees(MEMBER, "Noted.", "Noted.");
    expect(site.model.lastMessages.slice(0, before.length + 1)).toEqual([
      ...before,
      { role: "assistant", content: "Noted." },
    ]);
  });

  test("takes one turn at a time and in order, while other conversations go on", async ({ site }) => {
    const slow = latch();
    site.model.queue.push(says("Re: one", slow));
    site.model.script = echo;
    await site.configure().gateway();
    for (const text of ["one", "two", "three"]) site.telegram.say(MEMBER, text);
    await eventually(() => expect(site.model.requests).toHaveLength(1));

    site.telegram.say(2, "elsewhere");
    await site.sees(2, "Re: elsewhere");
    expect(site.model.requests).toHaveLength(2);
    expect(site.model.lastMessages).toHaveLength(2);

    slow.open();
    await site.sees(MEMBER, "Re: one", "Re: two", "Re: three");
  });

  test("max_parallel_turns holds the next conversation back", async ({ site }) => {
    const slow = latch();
    site.model.queue.push(says("First.", slow));
    await site.configure({ defaults: { max_parallel_turns: 1 } }).gateway();
    site.telegram.say(MEMBER, "one");
    site.telegram.say(2, "two");
    await eventually(() => expect([site.telegram.pending.length, site.model.requests.length]).toEqual([0, 1]));
    expect(site.query("SELECT id FROM runs")).toHaveLength(1);
    slow.open();
    await site.sees(2, "Hello.");
  });

  test("shows typing for as long as the turn lasts", async ({ site }) => {
    const slow = latch();
    site.model.queue.push(says("Done.", slow));
    await site.configure().gateway();
    site.telegram.say(MEMBER, "Take your time");
    await eventually(() => expect(site.telegram.callsOf("sendChatAction")).toHaveLength(2));
    expect(site.telegram.callsOf("sendChatAction")[1].params).toEqual({ chat_id: "1", action: "typing" });
    slow.open();
    await site.sees(MEMBER, "Done.");
  });

  test("the journal gives back each request and response exactly, failed attempts included", async ({ site }) => {
    site.write("notes.txt", `é😀\u2028 {"role":"user"} ${"long line ".repeat(2000)}`);
    site.model.queue.push({ status: 503 });
    site.model.script = rounds(calls("read_file", { path: "notes.txt" }), says("Read ✓"));
    const gateway = await site.configure({ feedback: { enabled: false } }).gateway();
    site.telegram.say(MEMBER, "Read \u0000 it");
    site.telegram.say(MEMBER, "Again");
    await site.sees(MEMBER, "Read ✓", "Read ✓");
    await gateway.kill("SIGTERM");

    const ids = site.query("SELECT id FROM runs ORDER BY number").map(({ id }) => id);
    const store = await storeOf(site);
    const events = (await Promise.all(ids.map((id) => store.journal.read(id)))).flatMap((run) => run.events);
    await store.close();
    expect(site.model.requests).toHaveLength(5);
    expect(events.flatMap(({ body }) => body?.request ?? [])).toEqual(site.model.requests.map(({ raw }) => raw));
    expect(events.flatMap(({ body }) => body?.response ?? [])).toEqual(
      site.model.requests.map(({ response }) => response),
    );
  });

  test("free text is stored only in the body store and the search index, which only their owner can read", async ({
    site,
  }) => {
    site.model.queue.push({ status: 500, body: { error: "canary" } });
    site.model.script = rounds(calls("read_file", { path: "canary" }, { text: "canary" }), says("canary"));
    await site.configure().gateway();
    site.telegram.say(MEMBER, "canary");
    await eventually(() => expect(site.query("SELECT status FROM outbox")).toEqual([{ status: "sent" }]));

    const tables = site.query("SELECT name FROM sqlite_master WHERE type = 'table' AND name <> 'chunks'");
    const holding = tables.filter(({ name }) => JSON.stringify(site.query(`SELECT * FROM ${name}`)).includes("canary"));
    expect(holding).toEqual([{ name: "run_words" }]);
    const modeOf = (...path) => statSync(join(site.home, "data", ...path)).mode & 0o777;
    expect([modeOf(), modeOf("picoclaw.db"), modeOf("picoclaw.db-wal")]).toEqual([0o700, 0o600, 0o600]);
  });

  test("configured secrets are removed from what people and tools bring in", async ({ site }) => {
    site.model.script = rounds(calls("exec", { command: "cat ../config.json" }), says("Seen."));
    await site.configure().gateway();
    site.telegram.say(MEMBER, `My key is ${API_KEY}`);
    await site.answered(MEMBER, "Seen.");

    expect(wordsOf(site.model.lastMessages[1])).toBe("My key is [FILTERED]");
    expect(site.model.results[0]).toContain('"token": "[FILTERED]"');
    expect(site.model.requests.at(-1).raw).not.toMatch(new RegExp(`${API_KEY}|${BOT_TOKEN}`));
  });

  test("bad calls go back to the model as errors, and the turn goes on", async ({ site }) => {
    const bad = [
      ["read_file", { file: "a.txt" }],
      ["write_file", '{"path":"a.txt","content":"cut of'],
      ["send.email", {}],
    ];
    site.model.script = rounds({ calls: bad }, says("I see."));
    await site.configure().gateway();
    site.telegram.say(MEMBER, "Go");
    await site.answered(MEMBER, "I see.");

    expect(site.model.results).toEqual([
      expect.stringMatching(
        /^Error: Invalid arguments for read_file: path: .*expected string.*Unrecognized key: "file"/,
      ),
      containing("Error: The arguments are not a complete JSON object"),
      containing("Error: send_email is not available: there is no tool of that name. Available tools: read_file,"),
    ]);
    expect(() => site.read("a.txt")).toThrow("ENOENT");
  });

  test("a model that never answers is stopped at max_tool_iterations", async ({ site }) => {
    site.model.script = () => calls("list_dir", { path: "." });
    await site.configure({ defaults: { max_tool_iterations: 3 } }).gateway();
    site.telegram.say(MEMBER, "Loop");
    await site.answered(MEMBER, expect.stringMatching(/after 3 rounds.*max_tool_iterations/));
    expect(site.model.requests).toHaveLength(3);
  });

  test("a sticker is named to the model, and a service message starts nothing", async ({ site }) => {
    site.model.script = echo;
    await site.configure().gateway();
    site.telegram.say(MEMBER, undefined, { pinned_message: {} });
    site.telegram.say(MEMBER, undefined, { sticker: { emoji: "👍" } });
    await site.sees(MEMBER, "Re: [Sticker: 👍]");
  });
});
