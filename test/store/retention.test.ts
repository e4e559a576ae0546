import { randomBytes } from "node:crypto";
import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { Memory } from "../../src/store/memory.ts";
import { openStore } from "../../src/store/store.ts";
import { filesWith } from "../support/canary.ts";
import { test } from "../support/harness.ts";

const NEVER = new AbortController().signal;
const WHO = { principal: { id: "t:1", trust: "member" }, replyTo: { channel: "t", chat: "1" } };

async function storeIn(folder, options) {
  const store = await openStore(join(folder, "data"), "test", options);
  onTestFinished(() => store.close());
  let count = 0;
  /** Records a run that ended `at`, whose request has these messages. */
  async function record(key, at, contents) {
    const run = `run-${++count}`;
    const body = { text: "Hi", senderName: "" };
    const conversation = await store.inbox.accept({
      ...WHO,
      conversationKey: key,
      bot: "b",
      messageId: run,
      receivedAt: at,
      body,
    });
    const { lease, work } = await store.conversations.claim(conversation, 0);
    const request = JSON.stringify(contents.map((content) => ({ role: "user", content })));
    const start = { prompt: [], tools: [], history: [], input: { role: "user", parts: [] } };
    const events = [
      {
        type: "run.started",
        agentId: "main",
        trigger: { kind: "message" },
        ...WHO,
        model: { provider: "p", id: "m" },
        body: start,
      },
      { type: "model.requested", body: { request } },
      { type: "run.ended", status: "completed", body: { text: "Done." } },
    ];
    await Promise.all(
      events.map((event, position) =>
        store.journal.append(lease, {
          run,
          position,
          event: { ...event, at },
          takes: position ? undefined : { message: work.message.id },
        }),
      ),
    );
    await store.conversations.release(lease);
    return { run, request };
  }
  return { store, record };
}

const messages = (word, from, count) =>
  Array.from({ length: count }, (_, index) => `${word}-${from + index} ${"x".repeat(((from + index) * 37) % 900)}`);

test("a conversation goes on between the commits of a sweep, and can take up text that was about to go", async ({
  folder,
}) => {
  const { store, record } = await storeIn(folder);
  for (let run = 0; run < 120; run++) await record("a", 1, messages("old", run * 40, 40));
  for (let run = 0; run < 120; run++) await record("a", 9, messages("new", run, 3));

  let done = false;
  const expiring = store.retention.expire(5, NEVER).finally(() => {
    done = true;
  });
  const meanwhile = [];
  while (!done) meanwhile.push(await record("a", 9, messages("old", ((meanwhile.length * 7) % 120) * 40, 40)));
  expect(await expiring).toBe(120);
  expect(meanwhile.length).toBeGreaterThan(5);
  for (const { run, request } of meanwhile) expect((await store.journal.read(run)).events[1].body).toEqual({ request });
  for (let run = 121; run <= 240; run++) expect(await store.journal.read(`run-${run}`)).toMatchObject({ whole: true });
});

test("text that earlier deletions have moved about the file leaves no copy behind", async ({ folder }) => {
  const { store, record } = await storeIn(folder);
  for (let run = 0; run < 600; run++)
    await record(`c${run % 7}`, 1 + (run % 5), messages(`age${1 + (run % 5)}`, run * 11, 11));
  for (let age = 1; age <= 4; age++) {
    await store.retention.expire(age + 1, NEVER);
    expect(filesWith(folder, `age${age}-`)).toEqual([]);
  }
  expect(filesWith(folder, "age5-")).not.toEqual([]);
});

test("a store too large to be written anew shrinks too, and has no text left in free pages or the log", async ({
  folder,
}) => {
  const { store, record } = await storeIn(folder);
  const size = () =>
    ["", "-wal"].reduce((sum, end) => sum + statSync(join(folder, "data", `picoclaw.db${end}`)).size, 0);
  // Pictures are not compressed, so the canary can be searched for.
  const picture = (word) => `data:image/png;base64,${`${word}${randomBytes(500).toString("hex")}`.repeat(1000)}`;
  for (let run = 0; run < 30; run++) await record("a", run % 3 ? 9 : 1, [picture(run % 3 ? "kept" : "canary")]);
  expect([filesWith(folder, "canary").length > 0, size() > 30_000_000]).toEqual([true, true]);
  expect(await store.retention.expire(5, NEVER)).toBe(10);
  expect(filesWith(folder, "canary")).toEqual([]);
  expect(size() / 1e6).toSatisfy((megabytes) => megabytes > 20 && megabytes < 21);
});

test("a sweep that a shutdown cuts short is finished by the next", async ({ folder }) => {
  const { store, record } = await storeIn(folder);
  await record("a", 1, ["canary"]);
  const stop = new AbortController();
  const expiring = store.retention.expire(5, stop.signal);
  stop.abort();
  expect([await expiring, filesWith(folder, "canary").length > 0]).toEqual([1, true]);
  expect([await store.retention.expire(5, NEVER), filesWith(folder, "canary")]).toEqual([0, []]);
});

test("memory lets go of what was used longest ago, and pictures take no room from history", () => {
  const memory = new Memory({ history: 2500, pictures: 2500, work: 2500 });
  const put = (shelf) => memory.put(shelf, 1, "x".repeat(1000));
  const [first, second] = [put("history"), put("history")];
  memory.get(first);
  const third = put("history");
  const pictures = [put("pictures"), put("pictures"), put("pictures")];
  expect([first, second, third, ...pictures].map((ref) => memory.has(ref))).toEqual([
    true,
    false,
    true,
    false,
    true,
    true,
  ]);
});

test("memory lets go of a run once it has ended, and not of a message that waits", async ({ folder }) => {
  const { store, record } = await storeIn(folder, { storesText: false });
  await record("a", 1, ["Hi"]);
  const body = { text: "Waiting", senderName: "" };
  const conversation = await store.inbox.accept({
    ...WHO,
    conversationKey: "a",
    bot: "b",
    messageId: "m",
    receivedAt: 1,
    body,
  });
  await store.upkeep.dropFinished();
  expect(store.upkeep.memory.on("work")).toHaveLength(1);
  expect((await store.conversations.claim(conversation, 0)).work.message.body).toEqual(body);
});
