import { expect, test } from "vitest";
import { LocalBus } from "../../src/bus/local.ts";
import { eventually } from "../support/http.ts";
import { latch } from "../support/model.ts";

test("wake-ups during handling merge into one more, behind the conversations that were waiting", async () => {
  const bus = new LocalBus();
  const busy = latch();
  const handled = [];
  bus.work(1, async (conversation) => {
    handled.push(conversation);
    await busy.until;
  });
  for (const conversation of [1, 1, 1, 2, 3, 2]) await bus.wake(conversation);
  expect(handled).toEqual([1]);
  busy.open();
  await eventually(() => expect(handled).toEqual([1, 2, 3, 1]));
});
