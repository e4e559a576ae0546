import { afterEach, expect, test, vi } from "vitest";
import { Bucket } from "../../src/gateway/delivery/bucket.ts";

afterEach(() => vi.useRealTimers());

test("after the burst, answers go ahead of notices, and those ahead of edits, whichever waited longer", async () => {
  vi.useFakeTimers();
  const bucket = new Bucket(1);
  const start = performance.now();
  const served = [];
  for (const priority of ["edit", "edit", "edit", "edit", "notice", "answer"]) {
    bucket.take(priority).then(() => served.push(`${priority} at ${performance.now() - start}`));
  }
  await vi.advanceTimersByTimeAsync(10_000);
  expect(served).toEqual(["edit at 0", "edit at 0", "edit at 0", "answer at 1000", "notice at 2000", "edit at 3000"]);
  expect(vi.getTimerCount()).toBe(0);
});
