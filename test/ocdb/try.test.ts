import { describe, expect } from "vitest";
import { systemOf } from "../support/agents.ts";
import { test } from "../support/contract.ts";
import { eventually } from "../support/http.ts";
import { calls, echo, latch, says, wordsOf } from "../support/model.ts";
import { follow, json, PRICED, refused, shown, terminal, turn } from "./support.ts";

/** Three turns, each of one model call. Resolves with their ids, newest first. */
async function threeTurns(chat, config) {
  chat.model.script = echo;
  await chat.start({ models: ["other"], ...config });
  const ids = [];
  for (const question of ["One", "Two", "Three"]) ids.unshift(await turn(chat, question));
  chat.model.requests.length = 0;
  return ids;
}

const rowOf = (output, runId) => output.split("\n").find((line) => line.startsWith(runId));

describe.concurrent("ocdb try", () => {
  test("forks the last live runs with another model, and tabulates the diffs", async ({ chat, site }) => {
    const [three, two, one] = await threeTurns(chat, PRICED);
    site.write("AGENT.md", "Written since.");
    const replies = { Two: says("Deux"), Three: calls("exec", { command: "touch effect" }) };
    chat.model.script = (body) => replies[wordsOf(body.messages.at(-1))] ?? echo(body);

    const { code, stdout, stderr } = await site.ocdb("try", "--last", "5", "--model", "other", "--max-cost", "1");
    expect([code, ...stderr.trimEnd().split("\n")]).toEqual([
      0,
      `[1/3] Forking ${three}`,
      `[2/3] Forking ${two}, $0.20 spent`,
      `[3/3] Forking ${one}, $0.40 spent`,
    ]);
    expect(rowOf(stdout, three)).toMatch(/completed → failed +differ +differs .* Three$/);
    expect(stdout).toContain("└ It stopped at a call of exec that has no recorded result.");
    expect(rowOf(stdout, two)).toMatch(/completed +same +differs +\$0\.20 .* Two$/);
    expect(rowOf(stdout, one)).toMatch(/completed +same +same /);
    for (const line of ["Forked : 3 of 3, 1 failed", "Other answer : 2", "Spent : $0.60", "Cost : $0.40 → $0.40"])
      expect(stdout).toContain(` ${line}\n`);
    expect(await follow(site, stdout, two)).toContain("  - Re: Two\n  + Deux");
    const sent = chat.model.requests.map(({ body }) => [body.model, systemOf(body).includes("Written since")]);
    expect(sent).toEqual(Array(3).fill(["other", false]));
    expect(() => site.read("effect")).toThrow("ENOENT");

    const again = await site.ocdb("try", "--last", "1", "--model", "other", terminal(200));
    expect(again.stderr).toBe(`[1/1] Forking ${three}\r\x1b[K`);
  });

  test("tries a prompt version, and stops at --max-cost", async ({ chat, site }) => {
    site.write("prompts/v2.md", "Be thorough.");
    const ids = await threeTurns(chat, PRICED);
    const tried = await json(site, "try", "--last", "3", "--prompt-version", "v2", "--max-cost", "0.3");
    const forked = { forkRun: { status: "completed" }, diff: { prompt: { changed: true } }, skipped: null };
    expect(tried).toMatchObject({
      results: [forked, forked, { forkRun: null, diff: null, skipped: "Not tried, because of --max-cost." }],
      spentUsd: 0.4,
      stopped: "--max-cost is $0.30, and that has been spent.",
    });
    expect(tried.results.map(({ run }) => run.runId)).toEqual(ids);
    expect(chat.model.requests.map(({ body }) => systemOf(body).includes("Be thorough."))).toEqual([true, true]);
  });

  test("gives a fork only what is left to spend", async ({ chat, site }) => {
    chat.model.script = ({ messages }) => (messages.at(-1).role === "tool" ? says("Done.") : calls("list_dir", {}));
    await chat.start(PRICED);
    await turn(chat, "One");
    await turn(chat, "Two");
    const { results, spentUsd } = await json(site, "try", "--last", "2", "--model", "test", "--max-cost", "0.5");
    expect([spentUsd, ...results.map(({ forkRun }) => forkRun.status)]).toEqual([0.6, "completed", "failed"]);
  });

  test("stops after one fork if a price is unknown, unless no limit was asked for", async ({ chat, site }) => {
    await threeTurns(chat);
    const output = await shown(site, "try", "--last", "3", "--model", "other", "--max-cost", "5");
    expect(output).toContain("The price of openai/other is unknown, so --max-cost cannot be kept.");
    expect(output).toMatch(/Forked : 1 of 3, 2 skipped.*Spent : unknown/s);
    expect([output.includes("$0"), chat.model.requests.length]).toEqual([false, 1]);
    expect(await shown(site, "try", "--last", "3", "--model", "other")).toContain("Forked : 3 of 3\n");
  });

  test("has a row for a run that cannot be forked, and fails only if none can", async ({ chat, site }) => {
    await chat.start();
    expect(await refused(site, "try", "--last", "2", "--model", "test")).toContain("There are no live runs");
    const ended = await turn(chat, "One");
    const { until, open } = latch();
    chat.model.queue.push(says("Late.", { until }));
    chat.say("Two");
    await eventually(() => expect(chat.model.requests).toHaveLength(2));
    const output = await shown(site, "try", "--last", "2", "--model", "test");
    expect(output).toMatch(/skipped +Two\n +└ It has not ended yet\./);
    expect(rowOf(output, ended)).toContain("completed");

    const { code, stdout, stderr } = await site.ocdb("try", "--last", "2", "--prompt-version", "v3");
    expect([code, stdout]).toEqual([1, ""]);
    expect(stderr).toMatch(/^Error: No run could be forked\..*There is no prompts\/v3\.md/m);
    open();
  });
});
