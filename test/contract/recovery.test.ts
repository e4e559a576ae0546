import { expect } from "vitest";
import { onEveryPlatform } from "../support/contract.ts";
import { containing } from "../support/harness.ts";
import { eventually } from "../support/http.ts";
import { calls, echo, latch, rounds, says, slowly } from "../support/model.ts";

onEveryPlatform((test) => {
  test("a message that is delivered again, before or after a restart, gets one turn", async ({ chat }) => {
    chat.model.script = echo;
    await chat.start();
    const message = chat.say("once", { place: chat.platform.thread(chat.group, 1), mention: true });
    chat.platform.redeliver(message);
    await chat.sees(message.replies, "Re: once");
    await chat.settled();
    await chat.gateway.kill();
    await chat.restart();
    chat.platform.redeliver(message);
    chat.say("next", { place: message.replies, mention: true });
    await chat.sees(message.replies, "Re: once", "Re: next");
    expect(chat.model.requests).toHaveLength(2);
  });

  test("messages written while the gateway is down are answered in order when it starts", async ({ chat }) => {
    chat.model.script = echo;
    await chat.start();
    await chat.sees(chat.say("before").replies, "Re: before");
    expect((await chat.gateway.kill("SIGTERM")).code).toBe(0);
    // Slack stops repeating an event after a few minutes.
    if (chat.type === "slack") chat.platform.socket.keepsEvents = false;
    for (const text of ["one", "two", "three"]) chat.say(text);
    const { replies } = chat.say("in the group", { place: chat.group, mention: true });
    await chat.restart();
    await chat.sees(chat.dm, "Re: before", "Re: one", "Re: two", "Re: three");
    await chat.sees(replies, "Re: in the group");
  });

  test("a token that stops working for sends makes it unready, and the answer keeps", async ({ chat, site }) => {
    await chat.start({ channel: { typing: { enabled: false } } });
    const mend = chat.platform.plant("send", { status: 401, error: "token_revoked" }, { times: Infinity });
    chat.say("Hi");
    const down = { channels: { [chat.type]: { state: "down", reason: containing("rejected the bot token") } } };
    await eventually(async () => expect(await site.get("/ready")).toMatchObject({ status: 503, body: down }));
    mend();
    await chat.sees(chat.dm, "Hello.");
    await eventually(async () => expect((await site.get("/ready")).status).toBe(200));
  });

  test("SIGTERM ends it while the platform hangs, and the answer comes after the restart", async ({ chat }) => {
    await chat.start();
    chat.platform.plant("send", { hang: true });
    chat.say("Hi");
    await eventually(() => expect(chat.platform.requestsOf("send")).toHaveLength(1));
    expect((await chat.gateway.kill("SIGTERM")).code).toBe(0);
    await chat.restart();
    await chat.sees(chat.dm, containing("Hello."));
  });

  test("a dropped connection comes back by itself and loses nothing", async ({ chat, site }) => {
    chat.model.script = echo;
    await chat.start();
    chat.platform.dropConnection();
    chat.say("meanwhile");
    await chat.sees(chat.dm, "Re: meanwhile");
    await eventually(async () => expect((await site.get("/ready")).status).toBe(200));
    expect(chat.model.requests).toHaveLength(1);
  });

  test("a kill during the model call brings one answer", async ({ chat }) => {
    chat.model.queue.push(says("Never.", latch()));
    await chat.start();
    chat.say("Hi");
    await eventually(() => expect(chat.model.requests).toHaveLength(1));
    await chat.gateway.kill();
    await chat.restart();
    await chat.settled();
    await chat.sees(chat.dm, "Hello.");
  });

  test("a kill during a command does not run it again, and its progress message is brought to an end", async ({
    chat,
    site,
  }) => {
    chat.model.script = rounds(calls("exec", { command: "echo ran >> log; sleep 60" }), says("It was cut off."));
    await chat.start();
    const { replies } = chat.say("Go", { place: chat.platform.thread(chat.group, 1), mention: true });
    await eventually(() =>
      expect([site.read("log"), site.query("SELECT 1 FROM progress_messages").length]).toEqual(["ran\n", 1]),
    );
    await chat.gateway.kill();
    await chat.restart();
    await chat.settled();
    const [progress] = await chat.sees(replies, containing("✗ exec · interrupted, outcome unknown"), "It was cut off.");
    expect([progress.buttons, site.read("log")]).toEqual([[], "ran\n"]);
  });

  test("a kill during the send repeats the answer under a mark, unless the platform knows it for the same", async ({
    chat,
  }) => {
    await chat.start();
    const held = latch();
    chat.platform.plant("send", held);
    chat.say("Hi");
    await eventually(() => expect(chat.platform.requestsOf("send")).toHaveLength(1));
    await chat.gateway.kill();
    held.open();
    await chat.sees(chat.dm, "Hello.");
    await chat.restart();
    await chat.settled();
    await chat.sees(chat.dm, "Hello.", ...(chat.type === "discord" ? [] : ["↻ Possible repeat\nHello."]));
  });

  test("a kill while an answer is streamed leaves no draft beside the answer", async ({ chat, site }) => {
    chat.model.queue.push(slowly("Half of ", latch().until));
    await chat.start({ settings: { streaming: { enabled: true } } });
    chat.say("Hi");
    await eventually(() => expect(site.query("SELECT 1 FROM progress_messages")).toHaveLength(1));
    await chat.sees(chat.dm, "Half of");
    await chat.gateway.kill();
    await chat.restart();
    await chat.settled();
    await chat.sees(chat.dm, "Hello.");
  });
});
