import { randomUUID } from "node:crypto";
import { expect, onTestFinished, test } from "vitest";
import { RedisBus } from "../../src/bus/redis/bus.ts";
import { busContract } from "../bus/contract.ts";
import { eventually } from "../support/http.ts";

const connect = (name) => RedisBus.connect(process.env.TEST_REDIS, name);

busContract("on Redis", () => {
  const name = randomUUID();
  return Promise.all([connect(name), connect(name)]);
});

async function workers(names) {
  const buses = await Promise.all(names.map(connect));
  onTestFinished(() => Promise.all(buses.map((bus) => bus.stopWorking(0).then(() => bus.close()))));
  return buses;
}

test("three workers never have one conversation at once, and none misses its last wake-up", async () => {
  const buses = await workers(Array(3).fill(randomUUID()));
  const [woken, seen, running, overlaps, workedIn] = [new Map(), new Map(), new Set(), [], new Set()];
  for (const bus of buses) {
    bus.work(2, async (conversation) => {
      if (running.has(conversation)) overlaps.push(conversation);
      running.add(conversation);
      workedIn.add(bus);
      seen.set(conversation, woken.get(conversation));
      await new Promise((resolve) => setTimeout(resolve, 3));
      running.delete(conversation);
    });
  }
  for (let count = 0; count < 600; count++) {
    woken.set(count % 7, count);
    await buses[count % 3].wake(count % 7);
  }
  await eventually(() => expect(seen).toEqual(woken));
  expect([overlaps, workedIn.size]).toEqual([[], 3]);
});

test("a chore that all have asked for is done by one, and a process that joins does not bring it forward", async () => {
  const buses = await workers(Array(3).fill(randomUUID()));
  const counts = { seldom: 0, often: 0 };
  const join = (bus) => {
    bus.work(1, async () => {});
    bus.every("seldom", 3_600_000, async () => void counts.seldom++);
    bus.every("often", 100, async () => void counts.often++);
  };
  buses.slice(1).forEach(join);
  await eventually(() => expect(counts.seldom).toBe(1));
  join(buses[0]);
  const before = counts.often;
  await eventually(() => expect(counts.often).toBeGreaterThan(before + 15));
  expect(counts.seldom).toBe(1);
});

test("two stores' buses on one Redis hear nothing of each other", async () => {
  const [ours, theirs] = await workers([randomUUID(), randomUUID()]);
  const seen = [];
  for (const [name, bus] of Object.entries({ ours, theirs })) {
    bus.work(1, async (conversation) => void seen.push(`${name} handles ${conversation}`));
    bus.subscribe("telegram", ({ id }) => seen.push(`${name} sends ${id}`));
    await bus.heard();
  }
  for (const [id, bus] of [ours, theirs].entries()) {
    await bus.wake(id);
    await bus.publish({ id, to: { channel: "telegram" } });
  }
  await eventually(() =>
    expect(seen.sort()).toEqual(["ours handles 0", "ours sends 0", "theirs handles 1", "theirs sends 1"]),
  );
});
