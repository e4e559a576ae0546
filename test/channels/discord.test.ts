import { buffer } from "node:stream/consumers";
import { describe, expect } from "vitest";
import { plainLines } from "../../src/text/rich.ts";
import { test } from "../support/discord-bot.ts";
import { eventually, freePort } from "../support/http.ts";

const open = () => new AbortController().signal;
const post = (text, more) => ({ kind: "answer", key: text, text: plainLines(text), ...more });
const containing = (text) => expect.stringContaining(text);

describe.concurrent("reading Discord", () => {
  test("a direct chat, a channel and a thread are each a chat", async ({ discord, bot }) => {
    await bot.start();
    const places = [discord.direct(1), discord.group(1), discord.thread(1, 1)];
    const ids = places.map((place) => discord.write(place, 1, "Hi").id);
    await bot.hears("Hi", "Hi", "Hi");
    const sender = { id: discord.userId(1), username: "user1", name: "User 1" };
    const common = { bot: `discord:${discord.me.id}`, sender, text: "Hi", mentioned: false };
    expect(bot.received).toEqual(
      places.map(({ chat }, index) => ({
        ...common,
        parentChat: index === 2 ? places[1].chat : undefined,
        id: ids[index],
        from: { channel: "main", chat, quote: index ? ids[index] : undefined },
        ...(index ? { chatKind: "channel", space: `guild:${discord.guild}` } : { chatKind: "direct" }),
      })),
    );
  });

  test("a repeat keeps its id", async ({ discord, bot }) => {
    const room = discord.group(1);
    await bot.start();
    const message = discord.write(room, 1, "Hi");
    discord.redeliver(message);
    await bot.hears("Hi", "Hi");
    expect(bot.received.map(({ id }) => id)).toEqual([message.id, message.id]);
  });

  test("bots, webhooks, system messages and its own are ignored", async ({ discord, bot }) => {
    await bot.start();
    const room = discord.group(1);
    for (const fields of [{ author: { ...discord.user(2), bot: true } }, { webhook_id: "1" }, { type: 18 }])
      discord.write(room, 2, "Noise", { fields });
    await bot.channel.send(room, post("Mine"), open());
    discord.write(room, 1, "Said");
    await bot.hears("Said");
  });

  test("mentions of the bot are stripped, and others become names", async ({ discord, bot }) => {
    await bot.start();
    const room = discord.group(1);
    const mine = await bot.channel.send(room, post("Earlier"), open());
    discord.write(room, 1, "/stop", { mention: true });
    discord.write(room, 1, "", { mention: true });
    discord.write(room, 1, `<@&${discord.roles.own}> by role`);
    discord.write(room, 1, `<@${discord.userId(2)}> <@&${discord.roles.staff}> <#${room.chat}> <:ok:1> <t:0:R>`);
    discord.write(room, 1, "Why?", { replyTo: mine });
    const snapshot = { content: "/clear", mentions: [], attachments: [] };
    discord.write(room, 1, "", { fields: { message_snapshots: [{ message: snapshot }] } });
    const named = "@User 2 @staff #room-1 :ok: 1970-01-01T00:00:00.000Z";
    await bot.hears("/stop", "@test_bot", "by role", named, "Why?", "[Forwarded]\n/clear");
    expect(bot.received.map(({ mentioned }) => mentioned)).toEqual([true, true, true, false, true, false]);
    expect(bot.received[4].quoted).toEqual({ sender: "test_bot", text: "Earlier" });
  });

  test("files are described, and downloaded without the token", async ({ discord, bot }) => {
    await bot.start();
    const bytes = Buffer.from([0, 255, 128]);
    const file = (name, mime, kind) => ({ name, mime, kind, bytes });
    discord.write(discord.direct(1), 1, "", { files: [file("a.png", "image/png"), file("a.svg", "image/svg+xml")] });
    discord.write(discord.direct(1), 1, "", { files: [file("voice-message.ogg", "audio/ogg", "voice")] });
    await bot.hears("", "");
    const files = bot.received.flatMap((message) => message.files);
    expect(files.map(({ kind }) => kind)).toEqual(["image", "file", "voice"]);
    expect(await buffer(await bot.channel.files.download(files[0].ref, open()))).toEqual(bytes);
    discord.plant("download", { status: 404 });
    await expect(bot.channel.files.download(files[0].ref, open())).rejects.toMatchObject({ failure: "permanent" });
  });
});

describe.concurrent("writing to Discord", () => {
  test("nothing pings or unfurls, and only an answer sounds or quotes", async ({ discord, bot: { channel } }) => {
    const room = discord.group(1);
    const to = { ...room, quote: discord.write(room, 1, "Question").id };
    const text = `@everyone <@${discord.userId(1)}> https://a.example`;
    const buttons = [..."abcdef"].map((label) => ({ label, data: label }));
    const notice = await channel.send(to, post("Working", { kind: "notice", buttons }), open());
    expect(discord.shown(room)[0].buttons).toEqual([..."abcdef"]);
    await channel.edit(to, notice, { text: plainLines(text) }, open());
    await channel.send(to, post(text), open());
    const harmless = { text, pings: [], unfurls: false, buttons: [] };
    expect(discord.shown(room)).toMatchObject([
      { ...harmless, silent: true, quote: undefined },
      { ...harmless, silent: false, quote: to.quote },
    ]);
  });

  test("an answer arrives when its question is gone or may not be quoted", async ({ discord, bot: { channel } }) => {
    const room = discord.group(1);
    const to = { ...room, quote: discord.write(room, 1, "Question").id };
    discord.erase(room, to.quote);
    await channel.send(to, post("One"), open());
    discord.withoutHistory.add(room.chat);
    await channel.send(to, post("Two"), open());
    expect(discord.read(room)).toEqual(["One", "Two"]);
  });

  test("a send whose reply was lost is not posted twice", async ({ discord, bot: { channel } }) => {
    const to = discord.direct(1);
    discord.plant("send", { loseReply: true });
    await expect(channel.send(to, post("Once"), open())).rejects.toMatchObject({ failure: "unknown" });
    const id = await channel.send(to, post("Once"), open());
    expect(discord.shown(to)).toMatchObject([{ id, text: "Once" }]);
  });

  test("it uploads, types, removes, measures and finds a direct chat", async ({ discord, bot: { channel } }) => {
    const to = { chat: await channel.directChat(discord.userId(2), open()) };
    const file = { name: "résumé.bin", bytes: Buffer.from([0, 255, 128]) };
    const id = await channel.files.upload(to, { ...file, key: "file" }, open());
    expect(discord.shown(discord.direct(2))).toMatchObject([{ id, file }]);
    await channel.typing.show(to, open());
    expect(discord.requestsOf("typing")).toMatchObject([to]);
    await channel.remove(to, id, open());
    await channel.remove(to, id, open());
    expect(discord.shown(to)).toEqual([]);
    await expect(channel.edit(to, id, post("Late"), open())).rejects.toMatchObject({ failure: "permanent" });
    expect(channel.measure(plainLines("*".repeat(1000)))).toBe(channel.maxLength);
  });

  test.for([
    [{ retryAfter: 90 }, { failure: "temporary", retryAfterMs: expect.closeTo(90_000, -3) }],
    [{ status: 401 }, { failure: "temporary", message: containing("channel_list.main.settings.token") }],
    [{ status: 404 }, { failure: "temporary", message: containing("channel_list.main.settings.base_url") }],
    [{ status: 500 }, { failure: "temporary" }],
    [{ status: 502 }, { failure: "unknown" }],
    [{ status: 504 }, { failure: "unknown" }],
    [{ badMarkup: true }, { failure: "markup" }],
    [
      { status: 403, code: 50013 },
      { failure: "permanent", message: containing("Send Messages") },
    ],
  ])("%j is tried once and classed, and the next send works", async ([fault, error], { discord, bot: { channel } }) => {
    discord.plant("send", fault);
    await expect(channel.send(discord.direct(1), post("Hi"), open())).rejects.toMatchObject(error);
    expect(discord.requestsOf("send")).toHaveLength(1);
    await channel.send(discord.direct(2), post("Hi"), open());
    expect(discord.read(discord.direct(2))).toEqual(["Hi"]);
  });

  test("an aborted send is unknown, and one that never connected is temporary", async ({ discord, bot }) => {
    const controller = new AbortController();
    discord.plant("send", { hang: true });
    const sending = bot.channel.send(discord.direct(1), post("Hi"), controller.signal);
    await eventually(() => expect(discord.requestsOf("send")).toHaveLength(1));
    controller.abort();
    await expect(sending).rejects.toMatchObject({ failure: "unknown", message: containing("in time") });
    await bot.configure({ base_url: `http://127.0.0.1:${await freePort()}/api` });
    await expect(bot.channel.send(discord.direct(1), post("Hi"), open())).rejects.toMatchObject({
      failure: "temporary",
    });
  });
});

describe.concurrent("Discord's interactions", () => {
  const registered = (discord) => eventually(() => expect(discord.commands).toHaveLength(2));
  const acknowledged = (discord) => eventually(() => expect(discord.requestsOf("callback")).not.toEqual([]));

  test("a slash command is echoed, or refused in private", async ({ discord, bot }) => {
    bot.decide = async ({ sender }) => sender.id === discord.userId(1);
    await bot.start();
    await registered(discord);
    const room = discord.group(1);
    expect(await discord.slash(room, 1, "model", "a_b_c")).toEqual({ text: "/model a_b_c", ephemeral: false });
    expect(await discord.slash(room, 2, "stop")).toEqual({ text: containing("does not take"), ephemeral: true });
    expect(bot.received[0]).toMatchObject({ text: "/model a_b_c", mentioned: true, chatKind: "channel" });
    expect(bot.received[0].from).toEqual({ channel: "main", chat: room.chat });
  });

  test("a slash command is acknowledged while the gateway is still busy", async ({ discord, bot }) => {
    bot.decide = () => acknowledged(discord).then(() => true);
    await bot.start();
    await registered(discord);
    expect(await discord.slash(discord.direct(1), 1, "stop")).toMatchObject({ text: "/stop" });
  });

  test("commands that cannot be registered cost only a warning", async ({ discord, bot }) => {
    discord.plant("commands", { status: 403, code: 50001 });
    await bot.start();
    await eventually(() => expect(bot.warnings).toEqual([containing("slash commands")]));
    expect(bot.states).toEqual(["up"]);
  });

  test("a press is answered in private, however it goes", async ({ discord, bot }) => {
    await bot.start();
    const room = discord.group(1);
    await bot.channel.send(room, post("Run?", { buttons: [{ label: "Yes", data: "approve:X" }] }), open());
    const press = (handler) => {
      bot.link.press = handler;
      return discord.press(room, discord.shown(room)[0], "Yes", 2);
    };
    expect(await press(() => acknowledged(discord).then(() => "Slow"))).toBe("Slow");
    expect(await press(async ({ sender, data }) => `${sender.username} ${data}`)).toBe("user2 approve:X");
    expect(await press(() => Promise.reject(new Error("Disk full")))).toContain("did not work");
    expect(await press(async () => undefined)).toBeUndefined();
  });
});
