import { randomBytes } from "node:crypto";
import { statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { obedient, order, questionsOf } from "../support/agents.ts";
import { placesOf, turn } from "../support/canary.ts";
import { test } from "../support/contract.ts";
import { CAPTURED, clientOf, forked, runOf } from "../support/debug.ts";
import { containing } from "../support/harness.ts";
import { eventually } from "../support/http.ts";
import { calls, latch, rounds, says, slowly } from "../support/model.ts";

const RETAINED = { debug: { trace_retention_days: 30 } };
const MONTH = 31 * 86_400_000;

const age = (site, where = "TRUE") =>
  site.query(`UPDATE runs SET ended_at = ended_at - ${MONTH}, imported_at = imported_at - ${MONTH} WHERE ${where}`);

async function expire(chat, runs) {
  await chat.gateway.kill("SIGTERM");
  await chat.restart(["-d"]);
  await eventually(() => expect(chat.gateway.stdout).toContain(`Deleted old traces {runs=${runs}}`));
}

const session = (text) =>
  [
    { role: "user", content: text },
    { role: "assistant", content: "Yes." },
  ]
    .map((line) => JSON.stringify(line))
    .join("\n");

describe.concurrent("trace_retention_days", () => {
  test("the text of every kind of run leaves the files, the store shrinks, and the chat goes on", async ({
    chat,
    site,
  }) => {
    const size = () => statSync(join(site.home, "data", "picoclaw.db")).size;
    // A comment in the stream is a part of the trace, and of no history.
    const noise = () => ({
      events: [`: canary-response ${randomBytes(500_000).toString("hex")}`, ...slowly("Fine.").events],
    });
    site.write("SOUL.md", "canary-prompt");
    chat.model.script = obedient;
    await chat.start(RETAINED);
    const client = clientOf(site);
    chat.model.queue.push(noise(), noise());
    await turn(chat, "One");
    await forked(client, await runOf(client, "One"), "before_model_call", {
      runtimeContextPatch: { a: "canary-fork" },
    });
    await client.waitForRun(
      (await client.createRun({ message: order("subagent", { task: "canary-task" }) })).run.runId,
    );
    await client.importTrajectory(session("canary-import"));
    await chat.settled();
    await chat.gateway.kill("SIGTERM");
    for (const way of ["response", "prompt", "fork", "task", "import"])
      expect(placesOf(site, `canary-${way}`), way).not.toEqual([]);
    const before = size();

    age(site);
    site.write("SOUL.md", "New");
    await expire(chat, 5);
    expect(placesOf(site, "canary")).toEqual([]);
    expect(size()).toBeLessThan(before - 900_000);
    expect(
      site.query("SELECT 1 FROM conversations UNION ALL SELECT 2 FROM outbox UNION ALL SELECT 3 FROM tasks"),
    ).toHaveLength(1);
    expect(questionsOf(await turn(chat, "Two"))).toEqual(["One", "Two"]);
  });

  test("an imported run is kept from the day it came, however old it is", async ({ chat, site }) => {
    await chat.start(RETAINED);
    const { runIds } = await clientOf(site).importTrajectory(session("Old"));
    await turn(chat, "Hi");
    site.query("UPDATE runs SET ended_at = 1");
    await expire(chat, 1);
    expect(site.query("SELECT id FROM runs").map(({ id }) => id)).toEqual(runIds);
  });

  test("a running fork keeps its sources, and a finished one opens and forks without them", async ({ chat, site }) => {
    site.write("a.txt", "Alpha");
    chat.model.script = rounds(calls("read_file", { path: "a.txt" }), says("Read."));
    await chat.start(RETAINED);
    const client = clientOf(site);
    await turn(chat, "Read it");
    await turn(chat, "Unrelated", { from: 2, place: chat.platform.direct(2) });
    const source = await runOf(client, "Read it");
    chat.model.queue.push(says("Never.", latch()));
    const { forkRun } = await client.fork({ sourceRunId: source.runId, sourceCheckpointId: "before_model_call" });
    await eventually(() => expect(chat.model.queue).toEqual([]));
    await chat.gateway.kill();
    site.write("a.txt", "Changed");
    age(site);
    const gate = latch();
    chat.model.queue.push(calls("read_file", { path: "a.txt" }, gate));
    await expire(chat, 1);
    expect(await client.getRun(source.runId)).not.toBeNull();
    gate.open();
    expect((await client.waitForRun(forkRun.runId)).run).toMatchObject({ answer: "Read." });
    expect(chat.model.results).toEqual([containing("Alpha")]);

    await expire(chat, 1);
    expect(await client.getRun(source.runId)).toBeNull();
    expect((await client.getTrace(forkRun.runId)).trace.calls).toMatchObject([{ result: containing("Alpha") }]);
    for (const options of [CAPTURED, {}])
      expect(await forked(client, forkRun, "before_prompt_build", options)).toMatchObject({ answer: "Read." });
  });

  test("a run that waits for approval, and an unsent answer, outlast it", async ({ chat, site }) => {
    const other = chat.platform.direct(2);
    chat.model.script = obedient;
    await chat.start({ ...RETAINED, tools: { approval: "everyone" }, feedback: { enabled: false } });
    await turn(chat, "One");
    chat.say(order("exec", { command: "echo ran" }));
    await chat.request(chat.dm);
    const lift = chat.platform.plant("send", { status: 502 }, { times: 999, when: ({ chat: id }) => id === "2" });
    chat.say("Unsent", { from: 2, place: other });
    await eventually(() => expect(chat.statuses).toEqual(["completed", "waiting", "completed"]));
    await chat.gateway.kill();
    age(site);
    await expire(chat, 2);
    await chat.gateway.kill();
    lift();
    await chat.restart();
    await chat.press(chat.dm, "Approve");
    await chat.answered(chat.dm, containing("Got: ran"));
    await chat.answered(other, containing("Re: Unsent"));
  });
});
