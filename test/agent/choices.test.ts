import { expect, test } from "vitest";
import { complexity } from "../../src/agent/complexity.ts";
import { alternating, pruned } from "../../src/agent/pruning.ts";
import { Cooldown } from "../../src/models/cooldowns.ts";
import { Allowance } from "../../src/models/lineup.ts";
import { textParts } from "../../src/run/messages.ts";
import { firstRun, runAfter } from "../../src/tools/cron/timing.ts";

const user = { role: "user", parts: textParts("Hi"), context: {} };
const answer = { role: "assistant", parts: textParts("Done.") };
const calling = (...ids) => ({
  role: "assistant",
  parts: ids.map((id) => ({ type: "tool_call", id, name: "exec", arguments: "{}" })),
});
const result = (callId, outcome = "ok") => ({ role: "tool", callId, outcome, parts: [] });

test.for([
  ["Hi", [], 0],
  ["a".repeat(203), [], 0],
  ["a".repeat(204), [], 0.15],
  ["a".repeat(804), [], 0.35],
  ["字".repeat(51), [], 0.15],
  ["😀".repeat(200), [], 0],
  ["one ``` fence", [], 0],
  ["```x```", [], 0.4],
  ["see cat.PNG", [], 1],
  ["Hi", [calling("a")], 0.1],
  ["Hi", [calling("a"), ...Array(6).fill(user)], 0],
  ["Hi", [...Array(10).fill(user), calling("a", "b", "c", "d")], 0.35],
  [`\`\`\`${"a".repeat(900)}\`\`\``, [...Array(10).fill(user), calling("a", "b", "c", "d")], 1],
])("complexity score %#", ([text, history, score]) => {
  expect(complexity(text, [], history)).toBe(score);
});

test("failed calls are pruned, and those whose effect is unknown stay", () => {
  const gone = ["failed", "invalid", "unknown_tool", "denied", "skipped"];
  const kept = ["ok", "interrupted", "timeout", "cancelled"];
  const round = (outcomes) => [calling(...outcomes), ...outcomes.map((outcome) => result(outcome, outcome))];
  expect(pruned([user, ...round([...gone, ...kept]), answer])).toEqual([user, ...round(kept), answer]);
  expect(pruned([user, ...round(gone), answer])).toEqual([user, answer]);
  const steered = alternating(pruned([user, ...round(gone), user, answer]));
  expect(steered.map(({ role }) => role)).toEqual(["user", "assistant", "user", "assistant"]);
});

test("a cooldown grows with each outage, not with each request, and is forgiven", () => {
  const minutes = (kind, cooldown = new Cooldown()) =>
    Array.from({ length: 5 }, () => {
      const now = cooldown.until + 1;
      cooldown.failed({ kind }, now);
      cooldown.failed({ kind }, now + 1);
      return (cooldown.until - now) / 60_000;
    });
  expect(minutes("server")).toEqual([1, 5, 25, 60, 60]);
  expect(minutes("billing").slice(0, 4)).toEqual([300, 600, 1200, 1440]);

  const cooldown = new Cooldown();
  minutes("auth", cooldown);
  const nextDay = cooldown.until + 86_400_000;
  cooldown.failed({ kind: "auth" }, nextDay);
  expect(cooldown.until - nextDay).toBe(60_000);
  cooldown.succeeded();
  cooldown.failed({ kind: "rate_limit", retryAfterMs: 7000 }, nextDay);
  expect(cooldown.until - nextDay).toBe(7000);
});

test.for([
  ["alone", undefined],
  ["while a cluster's count is out of reach", { peers: { takeQuota: async () => undefined }, name: "test" }],
])("rpm counts over a sliding minute, %s", async ([, shared]) => {
  const allowance = new Allowance(2, shared);
  const freeAt = await Promise.all([1000, 5000, 5001, 61_000, 61_001].map((now) => allowance.take(now)));
  expect(freeAt).toEqual([0, 0, 61_000, 0, 65_000]);
});

test("a cron expression keeps its zone's clock through a change to summer time, and an interval its phase", () => {
  const nine = { kind: "cron", expr: "0 9 * * *", tz: "Europe/Berlin" };
  const saturday = firstRun(nine, Date.parse("2027-03-27T00:00Z"));
  expect([saturday, runAfter(nine, saturday, saturday)]).toEqual(
    ["2027-03-27T08:00Z", "2027-03-28T07:00Z"].map(Date.parse),
  );
  expect(runAfter({ kind: "every", everyMs: 1000 }, 500, 3700)).toBe(4500);
  expect(() => firstRun({ ...nine, tz: "Berlin" }, 0)).toThrow("Berlin is not a time zone");
  expect(() => firstRun({ ...nine, expr: "0 9 31 2 *" }, Date.now())).toThrow("never comes round");
});
