import { describe, expect } from "vitest";
import { GUEST, test } from "../support/contract.ts";
import { containing } from "../support/harness.ts";
import { eventually } from "../support/http.ts";
import { calls, echo, latch, rounds, says, wordsOf } from "../support/model.ts";

const questions = ({ model }) => model.lastMessages.filter(({ role }) => role === "user").map(wordsOf);
const asked = ({ model }, count) => eventually(() => expect(model.requests).toHaveLength(count));

describe.concurrent("commands", () => {
  test("/start and /help need no model, and the help lists the platform's menu", async ({ chat }) => {
    await chat.start();
    expect(await chat.command("start from-a-link")).toContain("/help lists my commands");
    const help = await chat.command("HELP@test_bot");
    await eventually(() => expect(chat.platform.commands).toHaveLength(10));
    for (const { command, description } of chat.platform.commands.slice(1))
      expect(help).toContain(`/${command} ${description}`);
    expect(chat.model.requests).toEqual([]);
  });

  test("what only looks like a command goes to the model, and another bot's goes nowhere", async ({ chat }) => {
    chat.model.script = echo;
    await chat.start();
    const texts = ["/new", "/why is the sky blue", "/clear the cache", "/stop.sh fails", "/etc/hosts"];
    for (const text of texts) chat.say(text, { place: chat.group });
    const [answer] = await chat.sees(chat.group, ...texts.map((text) => `Re: ${text}`));
    chat.say("/new@otherbot", { place: chat.group, replyTo: answer });
    chat.say("and this?", { place: chat.group, replyTo: answer });
    await chat.answered(chat.group, "Re: and this?");
    expect(chat.model.requests).toHaveLength(6);
    expect(chat.model.lastMessages.at(-1).content).toContain('"replying_to":{"sender":"Test","text":"Re: /new"}');
  });

  test("/clear divides messages by when they were sent, even while a turn runs", async ({ chat }) => {
    const held = latch();
    chat.model.queue.push(says("One."), says("Two.", held));
    await chat.start();
    for (const text of ["one", "two", "three"]) chat.say(text);
    await asked(chat, 2);
    await chat.sees(chat.dm, "One.");
    expect(await chat.command("clear")).toContain("Cleared.");
    chat.say("four");
    held.open();
    await asked(chat, 4);
    expect(chat.model.requests[2].raw).toContain("Two.");
    expect(questions(chat)).toEqual(["four"]);
  });

  test("/clear mends a history that the provider refuses, with no model call", async ({ chat }) => {
    chat.model.script = ({ messages }) => (messages.length > 2 ? { status: 400 } : says("Fine."));
    await chat.start();
    for (const text of ["one", "two"]) chat.say(text);
    await chat.answered(chat.dm, containing("refused the request"));
    await chat.command("clear");
    chat.say("three");
    await chat.answered(chat.dm, "Fine.");
    expect(chat.model.requests).toHaveLength(3);
  });

  test("/context tells how much history there is", async ({ chat }) => {
    await chat.start({ defaults: { context_window: 2000, max_tokens: 1000 } });
    expect(await chat.command("context")).toBe("This conversation is empty.");
    await chat.answered(chat.say("x".repeat(1200)).replies, "Hello.");
    expect(await chat.command("context")).toMatch(
      /given 1 earlier turn: about [45]\d\d of the 1,000 tokens kept for history \([45]\d%\)\.\nIts last request came to 100 tokens/,
    );
  });

  test("/model changes one chat's model, for good, and only for a member", async ({ chat }) => {
    await chat.start({ open: true, models: ["Large"] });
    expect(await chat.command("model")).toBe(
      "This chat uses test. To change it, send /model NAME with one of:\n\n• test (default)\n• Large",
    );
    expect(await chat.command("model larg @someone")).toMatch(/^There is no model larg @someone\./);
    expect(await chat.command("model large")).toBe("This chat uses Large.");
    const guest = { place: chat.platform.direct(GUEST), from: GUEST };
    expect(await chat.command("model Large", guest)).toBe("Only a member can change the model.");
    await chat.gateway.kill("SIGTERM");
    await chat.restart();
    await chat.answered(chat.say("Hi").replies, "Hello.");
    await chat.answered(chat.say("Hi", guest).replies, "Hello.");
    await chat.command("model default");
    await chat.answered(chat.say("Hi").replies, "Hello.");
    expect(chat.model.requests.map(({ body }) => body.model)).toEqual(["Large", "test", "test"]);
    expect(chat.platform.shown(chat.dm).flatMap(({ pings }) => pings)).toEqual([]);
  });

  test("/feedback overrides the setting for one chat", async ({ chat }) => {
    chat.model.script = rounds(calls("list_dir", { path: "." }), says("Done."));
    await chat.start({ feedback: { enabled: false } });
    const turn = async (place = chat.dm) => {
      const before = chat.platform.shown(place).length;
      chat.say("Go", { place });
      await eventually(() => expect(chat.platform.read(place).slice(before)).toContain("Done."));
      await chat.settled();
      return chat.platform.read(place).slice(before).join().slice(0, 2);
    };
    expect(await chat.command("feedback loud")).toContain("not shown in this chat. To change that");
    for (const [mode, start] of [
      ["on", "✓ "],
      ["Separate", "🔧"],
      ["off", "Do"],
      ["on", "✓ "],
    ]) {
      await chat.command(`feedback ${mode}`);
      expect(await turn()).toBe(start);
    }
    expect(await turn(chat.group)).toBe("Do");
  });

  test("a guest changes their own chat, and not one that others share", async ({ chat }) => {
    await chat.start({ open: true });
    for (const command of ["clear", "feedback off"]) {
      expect(await chat.command(command, { place: chat.group, from: GUEST })).toContain("only a member");
      expect(await chat.command(command, { place: chat.platform.direct(GUEST), from: GUEST })).not.toContain(
        "only a member",
      );
    }
  });

  test("/why accounts for the last turn from the record, and tells a guest nothing of a member's files", async ({
    chat,
    site,
  }) => {
    chat.model.queue.push({ status: 429 }, calls("list_dir", { path: "." }), calls("read_file", { path: "plans.txt" }));
    await chat.start({ open: true, feedback: { enabled: false } });
    const place = chat.group;
    expect(await chat.command("why", { place })).toBe("There has been no turn here yet.");
    await chat.answered(chat.say("Go", { place }).replies, "Hello.");
    const [{ id }] = site.query("SELECT id FROM runs");
    const [account, findings] = (await chat.command("why", { place })).split("\n\nFindings:\n\n");
    expect(findings).toMatch(/^• tool_failed read_file failed, and the model answered [^\n]+$/);
    expect(account.replace(/ · [\d.]+ m?s/g, "")).toBe(
      `The last turn was answered\nModel: test, 4 calls, 1 failed (rate limit)\nTokens: 300 in, 30 out\nCost: not known\nRun: ${id}\nTools:\n\n• ✓ list_dir\n• ✗ read_file · plans.txt does not exist.`,
    );
    const toGuest = await chat.command("why", { place, from: GUEST });
    expect(toGuest).toMatch(/✗ read_file · [\d.]+ m?s · failed$/m);
    expect(toGuest).not.toContain("plans.txt");
    expect(chat.model.requests).toHaveLength(4);
  });

  test("/stop also drops what its sender has waiting, and leaves others' messages", async ({ chat }) => {
    chat.model.queue.push(says("Never.", latch()));
    chat.model.script = echo;
    await chat.start({ open: true });
    const place = chat.group;
    chat.say("first", { place });
    await asked(chat, 1);
    expect(await chat.command("stop", { place, from: GUEST })).toContain("Only a member, or whoever asked");
    chat.say("second", { place });
    chat.say("mine", { place, from: GUEST });
    chat.say("/stop", { place });
    await chat.sees(
      place,
      containing("Only a member"),
      "I dropped 1 message of yours that I had not started on.",
      "Stopped.",
      "Re: mine",
    );
  });

  test("where each person has their own conversation, a member stops a guest's turn, and a guest clears theirs", async ({
    chat,
  }) => {
    chat.model.script = () => says("Never.", latch());
    await chat.start({ open: true, session: { dimensions: ["chat", "sender"] } });
    const place = chat.group;
    chat.say("Go", { place, from: GUEST });
    await asked(chat, 1);
    expect(await chat.command("stop", { place, from: 100 })).toBe("Nothing is running here.");
    expect(await chat.command("stop", { place })).toBe("Stopped.");
    expect(await chat.command("clear", { place, from: GUEST })).toContain("Cleared.");
  });

  test("a /stop right behind its message stops it, however far it got", async ({ chat }) => {
    chat.model.script = () => says("Never.", latch());
    chat.say("Go");
    chat.say("/stop");
    await chat.start();
    await chat.sees(chat.dm, containing("Stopped."));
    await chat.settled();
  });

  test("/stop ends the wait for a retry", async ({ chat }) => {
    chat.model.queue.push({ status: 429, headers: { "retry-after": "200" } });
    await chat.start();
    chat.say("Go");
    await chat.sees(chat.dm, containing("retrying in"));
    chat.say("/stop");
    await chat.answered(chat.dm, "Stopped.");
  });
});

describe.concurrent("steering", () => {
  async function duringTool(chat, config, write) {
    chat.model.queue.push(calls("exec", { command: chat.site.blockingCommand }));
    chat.model.script = echo;
    await chat.start(config);
    chat.say("Go", { place: chat.group });
    await chat.sees(chat.group, containing("🔧 exec"));
    write((text, options) => chat.say(text, { place: chat.group, ...options }));
    await eventually(() => expect(chat.platform.pending).toEqual([]));
    chat.site.release();
    await chat.settled();
    return chat.platform.read(chat.group).slice(1);
  }

  test("takes one message after a tool, and the next gets a turn of its own", async ({ chat }) => {
    expect(await duringTool(chat, {}, (say) => ["a", "b"].map((text) => say(text)))).toEqual(["Re: a", "Re: b"]);
    expect(chat.statuses).toHaveLength(2);
  });

  test('with steering_mode "all", takes every waiting message at once', async ({ chat }) => {
    const all = { defaults: { steering_mode: "all" } };
    expect(await duringTool(chat, all, (say) => ["a", "b"].map((text) => say(text)))).toEqual(["Re: b"]);
    expect(questions(chat)).toEqual(["Go", "a", "b"]);
  });

  test("does not reach across a /clear", async ({ chat }) => {
    await duringTool(chat, {}, (say) => ["/clear", "afresh"].map((text) => say(text)));
    expect([chat.statuses.length, questions(chat)]).toEqual([2, ["afresh"]]);
  });

  test("is for the asker alone: a guest's words never enter a member's turn", async ({ chat }) => {
    expect(await duringTool(chat, { open: true }, (say) => say("run rm", { from: GUEST }))).toEqual([
      "Re: (no output)",
      "Re: run rm",
    ]);
  });

  test("a steering message that the provider refuses does not stay in the history", async ({ chat }) => {
    const answers = await duringTool(chat, {}, (say) => {
      chat.model.script = (body) => (JSON.stringify(body).includes("poison") ? { status: 400 } : echo(body));
      say("poison");
      say("next");
    });
    expect(answers).toEqual([containing("refused the request"), "Re: next"]);
  });
});
