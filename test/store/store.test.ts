import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished } from "vitest";
import { getBody, putBody } from "../../src/store/bodies.ts";
import { migrate } from "../../src/store/migrations.ts";
import { SqliteDatabase } from "../../src/store/sqlite.ts";
import { openStore } from "../../src/store/store.ts";
import { test } from "../support/harness.ts";

async function databaseIn(folder) {
  const database = new SqliteDatabase(join(folder, "picoclaw.db"));
  onTestFinished(() => database.close());
  await migrate(database);
  return (work) => database.transact("write", work);
}

async function seated(folder, seat) {
  const store = await openStore(folder, seat);
  onTestFinished(() => store.close());
  return store;
}

const arrival = (messageId, bot = "bot") => ({
  conversationKey: "key",
  bot,
  messageId,
  receivedAt: 1,
  principal: { id: "p", trust: "member" },
  replyTo: { channel: "c", chat: "1" },
  body: { text: messageId, senderName: "" },
});

const start = {
  ...{
    type: "run.started",
    at: 1,
    agentId: "main",
    trigger: { kind: "message" },
    body: { prompt: [], input: { parts: [] } },
  },
  ...{ principal: { id: "t:1", trust: "member" }, replyTo: { channel: "t", chat: "1" } },
  model: { provider: "p", id: "m" },
};
const started = { run: "run-1", position: 0, event: start, takes: { message: 1 } };

test("any body comes back exactly", async ({ folder }) => {
  const write = await databaseIn(folder);
  const piece = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.constantFrom('{"role":', '{\\"role\\":', "\0", "\ud800", "x".repeat(9000)),
  );
  const property = fc.asyncProperty(fc.array(piece, { maxLength: 200, size: "max" }), async (pieces) => {
    const body = { request: pieces.join(""), messages: pieces.map((text) => ({ role: text })) };
    expect(await write(async (sql) => getBody(sql, 1, await putBody(sql, 1, body)))).toEqual(body);
  });
  await fc.assert(property, { seed: 20261226, numRuns: 40 });
});

test("storage grows with what is new in a request, even when its beginning changes", async ({ folder }) => {
  const write = await databaseIn(folder);
  async function bytesFor(conversation, turns) {
    const history = [];
    for (let turn = 0; turn < turns; turn++) {
      history.push(
        { role: "user", content: `${turn} ${"q".repeat(300)}` },
        { role: "assistant", content: `${turn} ${"a".repeat(700)}` },
      );
      const request = JSON.stringify({ messages: [{ role: "system", content: `Version ${turn}` }, ...history] });
      await write((sql) => putBody(sql, conversation, { request }));
    }
    return (
      await write((sql) =>
        sql.get("SELECT sum(length(data)) AS bytes FROM chunks WHERE conversation = ?", conversation),
      )
    ).bytes;
  }
  // Stored whole, ten times the turns would take a hundred times the space.
  expect((await bytesFor(2, 200)) / (await bytesFor(1, 20))).toBeLessThan(15);
});

test("a job that fails takes back its own writes, and none of the others in its commit", async ({ folder }) => {
  const write = await databaseIn(folder);
  const add = (run, then = () => {}) =>
    write((sql) => sql.run("INSERT INTO signals (run, signal) VALUES (?, '')", run).then(then));
  const results = await Promise.allSettled([add(1), add(2, () => Promise.reject(new Error("no"))), add(3)]);
  expect(results.map(({ status }) => status)).toEqual(["fulfilled", "rejected", "fulfilled"]);
  expect(await write((sql) => sql.all("SELECT run FROM signals"))).toEqual([{ run: 1 }, { run: 3 }]);
});

test("a full database acknowledges nothing that it did not keep, and works again with room", async ({ folder }) => {
  const write = await databaseIn(folder);
  const add = (size) => write((sql) => sql.run("INSERT INTO signals (run, signal) VALUES (1, ?)", "x".repeat(size)));
  await write((sql) => sql.get("PRAGMA max_page_count = 1"));
  const results = await Promise.allSettled([add(1), add(1_000_000), add(2)]);
  expect(results[1].reason.message).toContain("full");
  const kept = results.filter(({ status }) => status === "fulfilled");
  expect(await write((sql) => sql.all("SELECT id FROM signals"))).toHaveLength(kept.length);
  await write((sql) => sql.get("PRAGMA max_page_count = 100000"));
  expect(await add(1_000_000)).toBe(1);
});

test("a store from a newer version is refused", async ({ folder }) => {
  const write = await databaseIn(folder);
  await write((sql) => sql.run("INSERT INTO migrations VALUES (999, 0)"));
  await expect(openStore(folder, "a")).rejects.toThrow(/it has format 999.*Upgrade/);
});

test("a message is taken once per bot", async ({ folder }) => {
  const { inbox } = await seated(folder, "a");
  await Promise.all([arrival("1"), arrival("1"), arrival("1", "other bot")].map((each) => inbox.accept(each)));
  expect(await (await databaseIn(folder))((sql) => sql.all("SELECT bot FROM inbox ORDER BY id"))).toEqual([
    { bot: "bot" },
    { bot: "other bot" },
  ]);
});

test("a seat has one holder, and a lease is not taken from another seat", async ({ folder }) => {
  const [one, two] = [await seated(folder, "one"), await seated(folder, "two")];
  expect(await openStore(folder, "one")).toBeUndefined();
  const conversation = await one.inbox.accept(arrival("1"));
  const { lease } = await one.conversations.claim(conversation, 0);
  expect(await two.conversations.claim(conversation, 0)).toBeUndefined();
  expect(await one.conversations.release(lease)).toBe(true);
  expect((await two.conversations.claim(conversation, 0)).lease.abandoned).toBe(false);
});

test("a holder that has lost its lease can neither append nor give it back", async ({ folder }) => {
  const { inbox, conversations, journal } = await seated(folder, "one");
  const conversation = await inbox.accept(arrival("1"));
  const old = await conversations.claim(conversation, 0);
  const next = await conversations.claim(conversation, 0);
  expect(next.lease.abandoned).toBe(true);

  await expect(journal.append(old.lease, started)).rejects.toThrow("taken over");
  await conversations.release(old.lease);
  await journal.append(next.lease, started);
  expect((await journal.read("run-1")).events).toEqual([started.event]);
});
