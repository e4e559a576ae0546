import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { containing, crashing, MEMBER, test } from "../support/harness.ts";
import { eventually } from "../support/http.ts";
import { calls, latch, rounds, says, wordsOf } from "../support/model.ts";
import { isRunning } from "../support/processes.ts";

const ROUND = ["model.requested", "model.replied", "tool.started", "tool.finished"];
const EVENTS = [
  "run.started",
  "model.requested",
  "model.failed",
  "run.waiting",
  ...ROUND,
  ...ROUND,
  "model.requested",
  "model.replied",
  "run.ended",
];

/** A turn with a retry, a call with a side effect and a call without one. */
function scriptTurn(site, separate_messages) {
  site.model.queue.push({ status: 503 });
  site.model.script = rounds(
    calls("exec", { command: "echo sent >> effects; sleep 0.1" }),
    calls("list_dir", { path: "." }),
    says("All done."),
  );
  site.configure({ feedback: { separate_messages } });
  site.telegram.say(MEMBER, "Send it");
}

async function restartAndCheck(site, separate) {
  const learnt = site.query("SELECT message_id FROM progress_messages").map(({ message_id }) => Number(message_id));
  const gateway = await site.gateway();
  await eventually(() => {
    expect(site.query("SELECT status FROM outbox")).toEqual([{ status: "sent" }]);
    expect(site.query("SELECT * FROM progress_messages WHERE closed = 0")).toEqual([]);
    expect(site.telegram.pending).toEqual([]);
  });
  await gateway.kill("SIGTERM");

  const [first, ...repeats] = site.telegram.texts(MEMBER).filter((text) => text.includes("All done."));
  expect(first).toMatch(/^(↻ Possible repeat\n)?All done\.$/);
  expect([[], ["↻ Possible repeat\nAll done."]]).toContainEqual(repeats);

  const effects = existsSync(join(site.workspace, "effects")) ? site.read("effects") : "";
  const [sending, listing] = site.model.results;
  expect(sending.includes("Interrupted, outcome unknown") ? ["", "sent\n"] : ["sent\n"]).toContain(effects);
  expect(listing).not.toContain("Error");

  for (const { id, text } of site.telegram.messages(MEMBER)) {
    if (learnt.includes(id) && !separate) expect(text).toMatch(/[✓✗] exec[^🔧]*✓ list_dir[^🔧]*$/u);
  }
  if (sending.includes("Interrupted"))
    expect(site.telegram.texts(MEMBER)).toContainEqual(containing("✗ exec · interrupted, outcome unknown"));
  expect(site.query("SELECT status FROM runs")).toEqual([{ status: "completed" }]);
}

describe.concurrent("kill -9", () => {
  test("the scripted turn has exactly the events that are crashed after", async ({ site }) => {
    scriptTurn(site, false);
    await site.gateway();
    await site.answered(MEMBER, "All done.");
    expect(site.query("SELECT type FROM events ORDER BY position").map(({ type }) => type)).toEqual(EVENTS);
  });

  for (const separate of [false, true]) {
    for (const [index, type] of EVENTS.entries()) {
      test(`after event ${index + 1}, ${type}${separate ? ", with separate notices" : ""}`, async ({ site }) => {
        scriptTurn(site, separate);
        expect((await site.spawn(["gateway"], crashing(`event:${index + 1}`)).exited).code).toBe("SIGKILL");
        expect(site.query("SELECT type FROM events")).toHaveLength(index + 1);
        await restartAndCheck(site, separate);
      });
    }
  }

  // Intake, leases and delivery commit too. How many commits there are depends on how they are grouped.
  for (let commit = 1; commit <= 26; commit++) {
    test(`after commit ${commit}`, async ({ site }) => {
      scriptTurn(site, false);
      const gateway = site.spawn(["gateway"], crashing(`write:${commit}`));
      await eventually(() =>
        expect(gateway.code ?? site.telegram.texts(MEMBER).find((text) => text === "All done.")).toBeDefined(),
      );
      await gateway.kill();
      await restartAndCheck(site, false);
    });
  }

  test("during a command: it dies with the gateway, is not run again, and its step says so", async ({ site }) => {
    site.model.script = rounds(calls("exec", { command: "echo $$ >> pids; sleep 600" }), says("I could not finish."));
    const gateway = await site.configure().gateway();
    site.telegram.say(MEMBER, "Go");
    await eventually(() => expect(site.query("SELECT * FROM progress_messages")).toHaveLength(1));
    const pid = await eventually(() => Number(/^(\d+)\n$/.exec(site.read("pids"))[1]));
    await gateway.kill();
    await eventually(() => expect(isRunning(pid)).toBe(false));

    await site.gateway();
    await site.sees(MEMBER, containing("✗ exec · interrupted, outcome unknown\n"), "I could not finish.");
    expect(site.read("pids")).toBe(`${pid}\n`);
  });

  test("during the model call: one answer after the restart", async ({ site }) => {
    site.model.queue.push(latch());
    const gateway = await site.configure().gateway();
    site.telegram.say(MEMBER, "Hi");
    await eventually(() => expect(site.model.requests).toHaveLength(1));
    await gateway.kill();
    await site.gateway();
    await site.sees(MEMBER, "Hello.");
  });

  test("during a long answer: only the part in doubt is repeated, and it is marked", async ({ site }) => {
    const parts = ["a", "b", "c"].map((letter) => letter.repeat(3000));
    site.model.queue.push(says(parts.join("\n")));
    site.telegram.fail("sendMessage", { loseReply: true }, { when: ({ text }) => text.startsWith("b") });
    const gateway = await site.configure().gateway();
    site.telegram.say(MEMBER, "Hi");
    await site.sees(MEMBER, parts[0], parts[1]);
    await gateway.kill();
    await site.gateway();
    await site.sees(MEMBER, parts[0], parts[1], `↻ Possible repeat\n${parts[1]}`, parts[2]);
  });

  test("before the closing edit: the next start makes it", async ({ site }) => {
    site.model.script = rounds(calls("exec", { command: site.blockingCommand }), says("Done."));
    const mend = site.telegram.fail("editMessageText", { hang: true }, { times: 9 });
    const gateway = await site.configure().gateway();
    site.telegram.say(MEMBER, "Go");
    await site.sees(MEMBER, containing("🔧 exec"));
    site.release();
    await eventually(() => expect(site.query("SELECT status FROM outbox")).toEqual([{ status: "sent" }]));
    await gateway.kill();
    mend();
    await site.gateway();
    await site.sees(MEMBER, containing("✓ exec"), "Done.");
  });

  test("a message that brings the gateway down every time is set aside", async ({ site }) => {
    site.model.script = ({ messages }) => (wordsOf(messages.at(-1)) === "poison" ? latch() : says("Fine."));
    site.configure().telegram.say(MEMBER, "poison");
    site.telegram.say(MEMBER, "And you?");
    for (let attempt = 1; attempt <= 4; attempt++) {
      const gateway = await site.gateway();
      await eventually(() => expect(site.model.requests).toHaveLength(attempt));
      await gateway.kill();
    }
    await site.gateway();
    await site.sees(MEMBER, containing("interrupted 4 times"), "Fine.");
  });

  test("with its stored text gone, an open run and a waiting message each get a notice", async ({ site }) => {
    site.model.queue.push(calls("exec", { command: site.blockingCommand }));
    const gateway = await site.configure().gateway();
    site.telegram.say(MEMBER, "one");
    site.telegram.say(MEMBER, "two");
    await eventually(() =>
      expect([site.query("SELECT * FROM progress_messages").length, site.telegram.pending.length]).toEqual([1, 0]),
    );
    await gateway.kill();
    site.query("DELETE FROM chunks");

    await site.gateway();
    site.telegram.say(MEMBER, "three");
    const lost = "⚠️ I was interrupted, and the text of your message is no longer stored. Please send it again.";
    // The progress message is removed, since what it showed cannot be written again.
    await site.sees(MEMBER, `${lost} I had already started exec.`, lost, "Hello.");
  });
});

describe.concurrent("a restart", () => {
  test("answers messages that came while the gateway was down", async ({ site }) => {
    await (await site.configure().gateway()).kill("SIGTERM");
    site.telegram.say(MEMBER, "Anyone?");
    site.telegram.say(2, "Hello?");
    await site.gateway();
    await site.sees(MEMBER, "Hello.");
    await site.sees(2, "Hello.");
  });

  test("does not answer an update that is delivered again", async ({ site }) => {
    const gateway = await site.configure().gateway();
    const message = site.telegram.say(MEMBER, "Once");
    await site.sees(MEMBER, "Hello.");
    await gateway.kill("SIGTERM");

    site.telegram.deliver(message);
    site.model.queue.push(says("Second."));
    site.telegram.say(MEMBER, "Next");
    await site.gateway();
    await site.sees(MEMBER, "Hello.", "Second.");
    expect(site.model.requests.map(({ body }) => wordsOf(body.messages.at(-1)))).toEqual(["Once", "Next"]);
  });

  test("keeps a wait that the provider asked for", async ({ site }) => {
    site.model.queue.push({ status: 429, headers: { "retry-after": "3" } });
    const gateway = await site.configure({ feedback: { enabled: false } }).gateway();
    site.telegram.say(MEMBER, "Hi");
    await eventually(() => expect(site.query("SELECT status FROM runs")).toEqual([{ status: "waiting" }]));
    await gateway.kill();
    await site.gateway();
    await site.sees(MEMBER, "Hello.");
    expect(site.model.requests[1].at - site.model.requests[0].at).toBeGreaterThanOrEqual(2990);
  });
});
