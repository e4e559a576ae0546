import { existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished } from "vitest";
import { asked, isSummary, isTask, obedient, order, questionsOf, toolsOf } from "../support/agents.ts";
import { GUEST, onEveryPlatform, test } from "../support/contract.ts";
import { containing, crashing, MEMBER } from "../support/harness.ts";
import { eventually, serve } from "../support/http.ts";
import { latch, says, wordsOf } from "../support/model.ts";

const quiet = { feedback: { enabled: false } };
const SPAWNED = containing("Got: Spawned subagent");
const started = ({ site }) => eventually(() => expect(existsSync(join(site.workspace, "started"))).toBe(true));

/** Tasks answer once the returned latch is open. */
function holdTasks(chat) {
  const gate = latch();
  chat.model.script = (body) => (isTask(body) ? says("It is 42.", gate) : obedient(body));
  return gate;
}

onEveryPlatform((test) => {
  test("spawn returns at once, and its result comes to the conversation that asked, across a crash", async ({
    chat,
  }) => {
    const gate = holdTasks(chat);
    await chat.start(quiet);
    chat.say(order("spawn", { task: "Work it out", label: "sum" }));
    await chat.sees(chat.dm, SPAWNED);
    chat.say("Meanwhile");
    await chat.sees(chat.dm, SPAWNED, "Re: Meanwhile");
    await eventually(() => expect(chat.site.query("SELECT 1 FROM outbox WHERE status = 'pending'")).toEqual([]));
    await chat.gateway.kill();

    gate.open();
    const gateway = await chat.restart(["-d"]);
    await chat.sees(chat.dm, SPAWNED, "Re: Meanwhile", "Re: [System: async:spawn] It is 42.");
    expect(questionsOf(asked(chat.model).at(-1))).toHaveLength(3);
    expect(questionsOf(asked(chat.model, isTask).at(-1))).toEqual(["Work it out"]);
    expect(gateway.stdout).toContain(
      `toolloop: Async tool completed, publishing result {tool=spawn, content_len=9, channel=${chat.type}`,
    );
    expect(gateway.stdout).toContain("agent: Sent tool result to user {tool=spawn");
  });
});

describe.concurrent("tasks", () => {
  test.for([4, 5, 6, 8, 10, 12, 13, 14])(
    "killed after event %i, a task runs once and reports once",
    async (point, { chat }) => {
      holdTasks(chat).open();
      const gateway = await chat.start(quiet, [], crashing(`event:${point}`));
      chat.say(order("spawn", { task: "Work it out" }));
      await gateway.exited;
      await chat.restart();
      await chat.answered(chat.dm, containing("It is 42."));
      await chat.settled();
      expect(
        chat
          .events("run.started")
          .map(({ trigger }) => trigger.kind)
          .sort(),
      ).toEqual(["message", "result", "task"]);
    },
  );

  test("subagent waits without holding the only worker, and its calls show in the chat", async ({ chat }) => {
    chat.model.script = obedient;
    await chat.start({ defaults: { max_parallel_turns: 1 } });
    chat.say(order("subagent", { task: order("list_dir", { path: "." }) }));
    await chat.sees(
      chat.dm,
      containing("✓ subagent"),
      expect.stringMatching(/^↻ A subagent is at work\n✓ list_dir/),
      "Got: Got: (empty folder)",
    );
    const [parent] = chat.site.query("SELECT id FROM runs ORDER BY number");
    expect(chat.events("run.started")[1].source).toMatchObject({ kind: "parent", run: parent.id });
  });

  test("/stop ends a subagent's command with its turn, and the next turn works", async ({ chat, site }) => {
    chat.model.script = obedient;
    await chat.start(quiet);
    chat.say(order("subagent", { task: order("exec", { command: site.blockingCommand }) }));
    await started(chat);
    chat.say("/stop");
    await chat.settled();
    chat.say("Next");
    await chat.sees(chat.dm, "Stopped.", "Re: Next");
    expect(chat.statuses).toEqual(["cancelled", "cancelled", "completed"]);
  });

  test("spawn_status lists tasks, max_concurrent bounds them, and /stop ends them, each for its own chat", async ({
    chat,
  }) => {
    holdTasks(chat);
    await chat.start({
      ...quiet,
      defaults: { subturn: { max_concurrent: 1 } },
      tools: { spawn_status: { enabled: true } },
    });
    const ask = async (text, answer, from = MEMBER) => {
      chat.say(text, { place: chat.platform.direct(from), from });
      await chat.answered(chat.platform.direct(from), answer);
    };
    await ask(order("spawn", { task: "A", label: "first" }), SPAWNED);
    await ask(order("spawn", { task: "B" }), containing("subturn.max_concurrent"));
    await ask(order("spawn_status", {}), expect.stringMatching(/^Got: \w{9}: running, .*"first"$/));
    await ask(order("spawn_status", {}), "Got: There are no background tasks.", 2);
    await ask("/stop", "Nothing is running here.", 2);
    await ask("/stop", "Stopped a background task.");
    await ask(order("spawn_status", {}), containing(": cancelled"));
  });

  test("/stop also drops a task that waits for a worker", async ({ chat }) => {
    holdTasks(chat);
    chat.model.queue.push({ calls: ["A", "B"].map((task) => ["spawn", { task }]) });
    await chat.start({ ...quiet, defaults: { max_parallel_turns: 1 } });
    chat.say("Go");
    await eventually(() => expect(asked(chat.model, isTask)).toHaveLength(1));
    chat.say("/stop");
    await chat.sees(
      chat.dm,
      SPAWNED,
      "I dropped 1 background task that I had not started on.",
      "Stopped a background task.",
    );
    expect(chat.site.query("SELECT status FROM tasks")).toEqual([{ status: "cancelled" }, { status: "cancelled" }]);
    expect(chat.statuses).toEqual(["completed", "cancelled"]);
  });

  test("the terminal takes the next line while a summary is written", async ({ site }) => {
    const gate = latch();
    site.model.script = (body) => (isSummary(body) ? says("Notes.", gate) : obedient(body));
    const running = site.configure({ defaults: { summarize_message_threshold: 2 } }).spawn(["agent"]);
    running.child.stdin.end("1\n2\n3\n/context\n4\n");
    await eventually(() => expect(running.stdout).toContain("Re: 4"));
    gate.open();
    expect((await running.exited).code).toBe(0);
  });

  test("a chain of tasks ends at max_depth", async ({ chat }) => {
    chat.model.script = obedient;
    await chat.start({ ...quiet, defaults: { subturn: { max_depth: 1 } } });
    chat.say(order("subagent", { task: order("subagent", { task: "Deeper" }) }));
    await chat.answered(
      chat.dm,
      containing("subagent is not available: this chain of tasks has reached subturn.max_depth"),
    );
    expect(toolsOf(asked(chat.model, isTask)[0])).not.toContain("spawn");
  });

  test("a task that runs out of time says so", async ({ chat }) => {
    holdTasks(chat);
    await chat.start({ ...quiet, defaults: { subturn: { default_timeout_minutes: 0.005 } } });
    chat.say(order("subagent", { task: "Think for ever" }));
    await chat.sees(chat.dm, containing("The task was ended after 300 ms"));
  });

  test("a result reaches the chat even if the turn that was to pass it on fails", async ({ chat }) => {
    chat.model.script = (body) =>
      wordsOf(body.messages.at(-1)).startsWith("[System") ? { status: 401 } : obedient(body);
    await chat.start(quiet);
    chat.say(order("spawn", { task: "Work" }));
    await chat.sees(chat.dm, SPAWNED, expect.stringMatching(/refused the API key[\s\S]*reported:\s+Re: Work$/));
  });

  test("a guest's task has the guest's folder and needs approval", async ({ chat, site }) => {
    chat.model.script = obedient;
    await chat.start({ ...quiet, open: true });
    const guest = { place: chat.platform.direct(GUEST), from: GUEST };
    chat.say("Hi");
    await chat.sees(chat.dm, "Re: Hi");
    chat.say(order("subagent", { task: order("write_file", { path: "mine.txt", content: "x" }) }), guest);
    await chat.request(chat.dm, `Work for the guest telegram:${GUEST}`);
    await chat.press(chat.dm, "Approve");
    await chat.answered(guest.place, containing("Got: Got:"));
    chat.say(order("list_dir", { path: "." }), guest);
    await chat.answered(guest.place, "Got: FILE: mine.txt");
    expect(existsSync(join(site.workspace, "mine.txt"))).toBe(false);
  });

  test("a member's task in a chat with a guest needs approval, and its result is not for the guest's turn", async ({
    chat,
    site,
  }) => {
    site.write("private.txt", "The safe opens with 1234.");
    chat.model.script = (body) =>
      wordsOf(body.messages.at(-1)).startsWith("[System") ? says("Done.") : obedient(body);
    await chat.start({ ...quiet, open: true });
    const place = chat.group;
    chat.say("Hi", { place, from: GUEST });
    await chat.answered(place, "Re: Hi");
    chat.say(order("spawn", { task: order("read_file", { path: "private.txt" }) }), { place });
    await chat.request(place, "A guest has written");
    await chat.press(place, "Approve");
    await chat.answered(place, "Done.");
    chat.say("What was it?", { place, from: GUEST });
    await chat.answered(place, "Re: What was it?");
    expect(JSON.stringify(chat.model.lastMessages)).not.toMatch(/1234|"title\\?":/);
  });

  test("reading a guest's task guards the rest of a member's turn", async ({ chat }) => {
    chat.model.script = obedient;
    await chat.start({ ...quiet, open: true, tools: { spawn_status: { enabled: true } } });
    const place = chat.group;
    chat.say(order("spawn", { task: "A guest's words" }), { place, from: GUEST });
    await chat.answered(place, containing("[System"));
    await chat.command("clear", { place });
    chat.model.queue.push({
      calls: [
        ["spawn_status", {}],
        ["list_dir", { path: "." }],
      ],
    });
    chat.say("Look", { place });
    await chat.request(place, "Allow this call of list_dir");
  });

  test("picoclaw agent -m waits for the result of a spawn", async ({ site }) => {
    site.model.script = obedient;
    const { code, stdout } = await site.configure(quiet).run(["agent", "-m", order("spawn", { task: "Work" })]);
    expect([code, stdout]).toEqual([
      0,
      expect.stringMatching(/^🦞 Got: Spawned.*\n🦞 Re: \[System: async:spawn\] Re: Work\n$/),
    ]);
  });
});

describe("a command that is not confined", () => {
  const command = order("exec", { command: "echo ran" });

  async function start(chat, tools) {
    const page = await serve((_request, _body, response) =>
      response.writeHead(200, { "content-type": "text/plain" }).end("A page."),
    );
    onTestFinished(page.close);
    chat.model.script = obedient;
    await chat.start({ ...quiet, tools: { web: { private_host_whitelist: ["127.0.0.1"] }, ...tools } });
    return order("web_fetch", { url: page.url });
  }

  test.for([
    ["its own fetch", (fetching) => [fetching, command]],
    ["a subagent's fetch", (fetching) => [order("subagent", { task: fetching }), command]],
    ["its caller's fetch", (fetching) => [fetching, order("subagent", { task: command })]],
  ])("needs approval after %s, until /clear", async ([, script], { chat }) => {
    const [first, second] = script(await start(chat));
    chat.say(first);
    await chat.answered(chat.dm, containing("A page."));
    chat.say(second);
    await chat.request(chat.dm, "It follows text from the web");
    await chat.press(chat.dm, "Deny");
    await chat.answered(chat.dm, containing("a member denied it"));
    await chat.command("clear");
    chat.say(command);
    await chat.answered(chat.dm, "Got: ran");
  });

  test("needs none if tools.approval is nobody", async ({ chat }) => {
    chat.say(await start(chat, { approval: "nobody" }));
    chat.say(command);
    await chat.answered(chat.dm, "Got: ran");
  });
});
