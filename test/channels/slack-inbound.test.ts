import { describe, expect } from "vitest";
import { typed } from "../../src/channels/slack/mrkdwn.ts";
import { plainLines } from "../../src/text/rich.ts";
import { eventually } from "../support/http.ts";
import { MANIFEST } from "../support/slack.ts";
import { gate, test } from "../support/slack-bench.ts";

const never = () => new AbortController().signal;
const say = (bench, place, buttons) =>
  bench.channel.send(place, { text: plainLines("Hello."), kind: "answer", buttons }, never());
const file = (kind, name, mime) => ({ kind, name, mime, bytes: Buffer.from("abc") });
const STOP = [{ label: "Stop", data: "stop:run-1" }];

describe.concurrent("messages from Slack", () => {
  test("a direct message has a thread only if it is in one", async ({ slack, bench }) => {
    await bench.start();
    const { chat } = slack.direct(1);
    const { id } = slack.write({ chat }, 1, "a < b && c");
    slack.write({ chat, thread: id }, 1, "More");
    await bench.settled();
    expect(bench.received[0]).toEqual({
      bot: `slack:${slack.me.user}`,
      id,
      from: { channel: "work", chat },
      chatKind: "direct",
      account: "T0LOCAL",
      space: "workspace:T0LOCAL",
      replyThreads: true,
      sender: { id: slack.userId(1), name: "User 1" },
      text: "a < b && c",
      mentioned: false,
    });
    expect(bench.received[1].from).toEqual({ channel: "work", chat, thread: id });
    expect(slack.requestsOf("users.info")).toHaveLength(1);
  });

  test("a forwarded message is marked and brings its files, and a link's preview is left out", async ({
    slack,
    bench,
  }) => {
    await bench.start();
    const attachments = [
      { is_share: true, text: "!stop &amp; go", files: [{ id: "F1", name: "a.txt" }] },
      { text: "Preview" },
    ];
    slack.write(slack.direct(1), 1, "", { fields: { attachments } });
    await bench.settled();
    expect(bench.received).toMatchObject([{ text: "[Forwarded]\n!stop & go", files: [{ name: "a.txt" }] }]);
  });

  for (const mentionFirst of [false, true]) {
    test(`a mention's two events agree, files included (app_mention first: ${mentionFirst})`, async ({
      slack,
      bench,
    }) => {
      slack.mentionFirst = mentionFirst;
      await bench.start();
      const files = [
        file("image", "a.png", "image/png"),
        file("voice", "b.webm", "audio/webm"),
        file("file", "c.svg", "image/svg+xml"),
      ];
      for (const place of [slack.group(1), slack.thread(2, 1)]) {
        const { id, replies } = slack.write(place, 1, "Look", { mention: true, files });
        await bench.settled();
        const [one, other] = bench.received.splice(0);
        expect(other).toEqual(one);
        expect(one).toMatchObject({ id, from: replies, chatKind: "channel", text: "Look", mentioned: true });
        expect(one.files).toMatchObject(files.map(({ bytes, ...about }) => ({ ...about, size: 3 })));
      }
    });
  }

  test("a mention alone stays, and a reply under the bot's message counts as one", async ({ slack, bench }) => {
    await bench.start();
    const place = slack.group(1, "M");
    slack.write(place, 1, "Chatter");
    slack.write(place, 1, "Reply", { replyTo: await say(bench, place), fields: { subtype: "thread_broadcast" } });
    slack.write(place, 1, "", { mention: true });
    await bench.hears("Chatter", "Reply", "@picoclaw");
    expect(bench.received.slice(0, 3).map(({ mentioned }) => mentioned)).toEqual([false, true, true]);
  });

  test("escapes and link syntax are undone", () => {
    const mrkdwn =
      "<http://a.example|a.example> <https://a.example/?b&amp;c> <https://a.example|see> <mailto:a@b.example|a@b.example>";
    expect(typed(mrkdwn)).toBe("a.example https://a.example/?b&c see (https://a.example) a@b.example");
    expect(typed("<@U1> <#C1|general> <#C2|> <!here> <!subteam^S1|@ops> &amp;lt; &lt;@U1&gt;")).toBe(
      "@U1 #general #C2 @here @ops &lt; <@U1>",
    );
  });

  test("bots, its own messages, edits, deletions and joins are acknowledged and ignored", async ({ slack, bench }) => {
    await bench.start();
    const place = slack.group(1);
    const id = await say(bench, place);
    await bench.channel.edit(place, id, { text: plainLines("Edited") }, never());
    await bench.channel.remove(place, id, never());
    await bench.channel.files.upload(place, { name: "a", bytes: Buffer.from("a") }, never());
    slack.write(place, 2, "Beep", { mention: true, fields: { bot_id: "B2" } });
    slack.write(place, 2, "has joined", { fields: { subtype: "channel_join" } });
    slack.emit(place.chat, {
      type: "app_mention",
      ts: id,
      user: "U1",
      text: `<@${slack.me.user}> Hi`,
      edited: { ts: id },
    });
    slack.socket.sendFrame("null");
    slack.socket.raise("events_api", { type: "event_callback", event: { type: "team_join" } });
    await bench.settled();
    expect(slack.socket.envelopes).toHaveLength(9);
    expect(bench.received).toEqual([]);
  });

  test("an event is acknowledged only once it is stored", async ({ slack, bench }) => {
    await bench.start();
    const { until, open } = gate();
    bench.onReceive = ({ text }) => text === "Quick" || until;
    slack.write(slack.direct(1), 1, "Slow");
    slack.write(slack.direct(1), 1, "Quick");
    const [slow, quick] = slack.socket.envelopes;
    await quick.answer;
    expect(slow.acked).toBe(false);
    expect(bench.bookmark < slow.payload.event.ts).toBe(true);
    open(true);
    await slow.answer;
    expect(bench.bookmark).toBe(quick.payload.event.ts);
  });

  test("one that cannot be stored is not acknowledged, and outlasts Slack's repeats", async ({ slack, bench }) => {
    slack.socket.ackMs = 20;
    await bench.start();
    bench.onReceive = () => Promise.reject(new Error("No room."));
    const { id } = slack.write(slack.direct(1), 1, "Keep me");
    const [envelope] = slack.socket.envelopes;
    await eventually(() => expect([envelope.tries, bench.statuses.length > 2]).toEqual([4, true]));
    expect(bench.statuses.at(-1)).toEqual({ state: "down", reason: "No room." });
    expect(envelope.acked).toBe(false);

    bench.onReceive = () => true;
    await bench.hears("Keep me");
    await eventually(() => expect([bench.statuses.at(-1), bench.bookmark]).toEqual([{ state: "up" }, id]));
  });

  test("one that could not be stored is not overtaken by the next", async ({ slack, bench }) => {
    await bench.start();
    bench.onReceive = () => Promise.reject(new Error("No room."));
    slack.write(slack.direct(1), 1, "First");
    await eventually(() => expect(bench.statuses.at(-1).state).toBe("down"));
    bench.onReceive = () => true;
    slack.write(slack.direct(1), 1, "Second");
    await bench.hears("First", "Second");
  });

  test("a name that never comes neither loses a message nor reorders the chat", async ({ slack, bench }) => {
    await bench.start();
    slack.plant("users.info", { hang: true }, { when: ({ body }) => body.includes(slack.userId(1)) });
    slack.write(slack.group(1), 1, "First");
    slack.write(slack.group(1), 2, "Second");
    await bench.hears("First", "Second");
    expect(bench.received[0].sender.name).toBe(slack.userId(1));
    slack.write(slack.group(1), 1, "Third");
    await bench.settled();
    expect(bench.received.at(-1).sender.name).toBe("User 1");
  });

  test("without users:read it warns once", async ({ slack, bench }) => {
    slack.scopes.delete("users:read");
    await bench.start();
    for (const person of [1, 2]) slack.write(slack.group(1), person, `From ${person}`);
    await bench.hears("From 1", "From 2");
    expect(bench.warnings).toEqual([expect.stringContaining("users:read")]);
  });
});

describe.concurrent("Slack's commands and buttons", () => {
  test("a slash command of any name becomes a command", async ({ slack, bench }) => {
    await bench.start();
    const place = slack.group(1);
    expect(await slack.command(place, 1, "model a&b").answer).toEqual({});
    await slack.command(place, 1, " ", "/other").answer;
    const common = { from: { channel: "work", ...place }, mentioned: true, sender: { name: "User 1" } };
    expect(bench.received).toMatchObject([
      { ...common, text: "/model a&b" },
      { ...common, text: "/help" },
    ]);
    bench.onReceive = () => false;
    expect((await slack.command(place, 2, "clear").answer).text).toContain("did not take");
  });

  test("a command that cannot be stored is not acknowledged", async ({ slack, bench }) => {
    await bench.start();
    bench.onReceive = ({ text }) => text === "/help" || Promise.reject(new Error("No room."));
    const failed = slack.command(slack.direct(1), 1, "clear");
    await slack.command(slack.direct(1), 1, "help").answer;
    expect(failed.acked).toBe(false);
    expect(bench.warnings).toEqual(["A slash command failed: No room."]);
  });

  test("the reply to a press goes to the presser alone, in the thread", async ({ slack, bench }) => {
    await bench.start();
    const place = slack.thread(1, 1);
    await say(bench, place, STOP);
    const [message] = slack.shown(place);
    expect(await slack.press(place, message, "Stop", 1)).toBeUndefined();
    bench.onPress = () => "Not <yours>.";
    expect(await slack.press(place, message, "Stop", 2)).toBe("Not <yours>.");
    expect(bench.presses[1]).toEqual({ sender: { id: slack.userId(2), name: "User 2" }, data: "stop:run-1" });
    expect(slack.read(place)).toEqual(["Hello."]);
  });

  test("a slow press is acknowledged before it is done", async ({ slack, bench }) => {
    await bench.start();
    const place = slack.direct(1);
    await say(bench, place, STOP);
    bench.onPress = () => bench.settled().then(() => "Stopped.");
    expect(await slack.press(place, slack.shown(place)[0], "Stop", 1)).toBe("Stopped.");
  });

  test("the manifest asks for nothing that goes unused", async ({ slack, bench }) => {
    bench.bookmark = "1700000000.000000";
    await bench.start();
    const places = [slack.direct(1), ...["C", "G", "M"].map((letter) => slack.group(1, letter))];
    for (const place of places) slack.write(place, 1, place.chat, { mention: true, files: [file("file", "a")] });
    slack.command(places[0], 1, "help");
    await bench.settled();
    await bench.channel.files.download(bench.received.find(({ files }) => files).files[0].ref, never());
    await bench.channel.files.upload(places[0], file("file", "b"), never());
    await say(bench, { chat: await bench.channel.directChat(slack.userId(1), never()) });
    await eventually(() => expect([...slack.usedScopes].sort()).toEqual(MANIFEST.oauth_config.scopes.bot));
    const raised = new Set(
      slack.socket.envelopes.flatMap(({ payload: { event } }) => event?.channel_type ?? event?.type ?? []),
    );
    expect([...raised].sort()).toEqual(["app_mention", "channel", "group", "im", "mpim"]);
    expect(slack.events.size).toBe(raised.size);
  });
});
