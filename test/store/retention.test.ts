import { randomBytes } from "node:crypto";
import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { openSqlite, storeOn } from "../../src/store/store.ts";
import { filesWith } from "../support/canary.ts";
import { test } from "../support/harness.ts";
import { messages, NEVER, recorderOn } from "../support/stores.ts";

async function storeIn(folder) {
  const store = storeOn(await openSqlite(join(folder, "data"), "test"));
  onTestFinished(() => store.close());
  return { store, record: recorderOn(store) };
}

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
