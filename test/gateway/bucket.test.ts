import { afterEach, expect, test, vi } from "vitest";
import { Bucket } from "../../src/gateway/delivery/bucket.ts";

afterEach(() => vi.useRealTimers());

test("after the burst, new messages go ahead of edits that were waiting longer", async () => {
  vi.useFakeTimers();
  const bucket = new Bucket(1);
  const start = performance.now();
  const served = [];
  for (const priority of ["edit", "edit", "edit", "edit", "send", "send"]) {
    bucket.take(priority).then(() => served.push(`${priority} at ${performance.now() - start}`));
  }
  await vi.advanceTimersByTimeAsync(10_000);
  expect(served).toEqual(["edit at 0", "edit at 0", "edit at 0", "send at 1000", "send at 2000", "edit at 3000"]);
  expect(vi.getTimerCount()).toBe(0);
});
