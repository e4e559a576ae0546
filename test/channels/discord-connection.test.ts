import { describe, expect } from "vitest";
import { LocalDiscord } from "../support/discord.ts";
import { test } from "../support/discord-bot.ts";
import { eventually, freePort } from "../support/http.ts";

const HOUR = 3_600_000;
const containing = (text) => expect.stringContaining(text);

describe.concurrent("staying connected to Discord", () => {
  test("when every resume is dropped, it backs off, starts afresh and reads the gap", async ({ discord, bot }) => {
    await bot.start();
    const room = discord.group(1);
    discord.plant("resume", { close: 4000 }, { times: Infinity });
    discord.dropConnection();
    discord.write(room, 1, "Meanwhile");
    await bot.hears("Meanwhile");
    const [first, second, third, ...more] = discord.requestsOf("resume");
    expect(second.at - first.at).toBeGreaterThanOrEqual(990);
    expect(third.at - second.at).toBeGreaterThanOrEqual(1990);
    expect(more).toEqual([]);
    expect(bot.states).toEqual(["up", "down", "down", "down", "down", "up"]);
  });

  test("a session that Discord has forgotten is replaced", async ({ discord, bot }) => {
    await bot.start();
    discord.socket.drop({ forget: true });
    discord.write(discord.group(1), 1, "Meanwhile");
    await bot.hears("Meanwhile");
    expect(discord.requestsOf("resume")).toHaveLength(1);
  });

  test("a cut line is resumed, with what was said meanwhile", async ({ discord, bot }) => {
    await bot.start();
    discord.dropConnection();
    discord.write(discord.direct(1), 1, "Meanwhile");
    await bot.hears("Meanwhile");
    await eventually(() => expect(bot.states).toEqual(["up", "down", "up"]));
    expect(discord.requestsOf("identify")).toHaveLength(1);
  });

  test("a line that stops answering heartbeats is resumed", async ({ discord, bot }) => {
    discord.socket.heartbeatMs = 300;
    await bot.start();
    discord.plant("heartbeat", { hang: true });
    await eventually(() => expect(bot.states.slice(0, 3)).toEqual(["up", "down", "up"]));
    expect(discord.requestsOf("identify")).toHaveLength(1);
  });

  test.for([
    [4004, "channel_list.main.settings.token"],
    [4014, "Message Content intent"],
    [4011, "sharding"],
    [4013, "Update picoclaw"],
  ])("close code %i ends it", async ([close, remedy], { discord, bot }) => {
    discord.plant("identify", { close });
    await bot.listen();
    expect(bot.statuses).toEqual([{ state: "failed", reason: containing(remedy) }]);
    expect(discord.requestsOf("upgrade")).toHaveLength(1);
  });

  test.for(["", "wrong"])("the token %j ends it", async (token, { bot }) => {
    await bot.configure({ token });
    await bot.listen();
    expect(bot.statuses).toEqual([{ state: "failed", reason: containing("channel_list.main.settings.token") }]);
  });

  test("Discord unreachable at the start is tried again", async ({ bot, onTestFinished }) => {
    const port = await freePort();
    await bot.configure({ base_url: `http://127.0.0.1:${port}/api` });
    bot.listen();
    await eventually(() => expect(bot.statuses[0]).toEqual({ state: "down", reason: containing("ECONNREFUSED") }));
    const late = await LocalDiscord.start({ port });
    onTestFinished(late.close);
    late.plant("upgrade", { status: 502 });
    await eventually(() => expect(bot.states.at(-1)).toBe("up"));
    expect(bot.statuses.at(-2)).toEqual({ state: "down", reason: containing("502") });
  });

  test("the day's last sessions are not used up", async ({ discord, bot }) => {
    discord.sessionsLeft = 1;
    bot.listen();
    await eventually(() => expect(bot.statuses).toEqual([{ state: "down", reason: containing("sessions") }]));
    expect(discord.requestsOf("upgrade")).toEqual([]);
  });

  test("it can be stopped while the socket is opening", async ({ discord, bot }) => {
    discord.plant("upgrade", { hang: true });
    bot.listen();
    await eventually(() => expect(discord.requestsOf("upgrade")).toHaveLength(1));
    await bot.stop();
    expect(bot.statuses).toEqual([]);
  });
});

describe.concurrent("catching up on Discord", () => {
  const textsIn = (bot, { chat }) => bot.received.filter(({ from }) => from.chat === chat).map(({ text }) => text);
  async function ranBefore(bot) {
    await bot.start();
    await bot.stop();
  }

  test("the first start reads nothing, and sets the bookmark", async ({ discord, bot }) => {
    bot.members = [discord.userId(1)];
    const places = [discord.group(1), discord.direct(1)];
    const old = places.map((place) => discord.write(place, 1, "Old", { at: Date.now() - 1000 }));
    await bot.start();
    expect(BigInt(bot.bookmark)).toBeGreaterThan(BigInt(old[1].id));
    for (const place of places) discord.write(place, 1, "New");
    await bot.hears("New", "New");
  });

  test("channels, threads, recent chats and members' chats are read", async ({ discord, bot }) => {
    await ranBefore(bot);
    const places = [discord.group(1), discord.thread(1, 1), discord.direct(1), discord.direct(2)];
    const [quiet, hidden] = [discord.group(2), discord.group(3)];
    bot.recent = [discord.direct(1)];
    bot.members = [discord.userId(1), discord.userId(2)];
    discord.hidden.add(hidden.chat);
    for (const place of [...places, hidden]) discord.write(place, 1, place.chat);
    await bot.start();
    await eventually(() => expect(bot.texts.toSorted()).toEqual(places.map(({ chat }) => chat).sort()));
    expect(discord.requestsOf("history").map(({ chat }) => chat)).not.toContain(quiet.chat);
    expect(bot.warnings).toEqual([]);
  });

  test("a message from history is the same as it would have been live", async ({ discord, bot }) => {
    await bot.start();
    const before = new Map(bot.bookmarks);
    discord.write(discord.group(1), 1, `<@&${discord.roles.own}> ask <@&${discord.roles.staff}>`);
    await bot.hears("ask @staff");
    await bot.stop();
    bot.bookmarks = before;
    await bot.start();
    await bot.hears("ask @staff", "ask @staff");
    expect(bot.received[1]).toEqual({ ...bot.received[0], missedAt: expect.closeTo(Date.now(), -6) });
  });

  test("pages come oldest first, ahead of that chat's live messages and of no other's", async ({ discord, bot }) => {
    await ranBefore(bot);
    const room = discord.group(1);
    const missed = Array.from({ length: 230 }, (_, index) => `Missed ${index}`);
    for (const text of missed) discord.write(room, 1, text);
    discord.plant("history", { retryAfter: 0.05 });
    discord.plant("history", { until: eventually(() => expect(bot.texts).toContain("Elsewhere")) });
    await bot.start();
    await eventually(() => expect(discord.requestsOf("history")).toHaveLength(2));
    const live = discord.write(room, 1, "Live");
    discord.write(discord.direct(2), 2, "Elsewhere");
    await eventually(() => expect(BigInt(bot.bookmark)).toBeGreaterThan(BigInt(live.id)));
    expect(textsIn(bot, room)).toEqual([...missed, "Live"]);
  });

  test("a live direct message waits for its chat's history, though the search is slow", async ({ discord, bot }) => {
    await ranBefore(bot);
    discord.write(discord.direct(1), 1, "Missed");
    bot.link.memory.recentChats = () => eventually(() => expect(bot.texts).toContain("Live")).then(() => []);
    await bot.start();
    discord.write(discord.direct(1), 1, "Live");
    await bot.hears("Missed", "Live");
  });

  test.for([
    ["24 hours", 100, ["23", "1"]],
    ["its joining the server", 2, ["1"]],
  ])("it reads no further back than %s", async ([, joined, texts], { discord, bot }) => {
    bot.bookmarks.set(`discord:${discord.me.id}`, "1");
    discord.joinedAt = Date.now() - joined * HOUR;
    for (const age of [25, 23, 1]) discord.write(discord.group(1), 1, `${age}`, { at: Date.now() - age * HOUR });
    await bot.start();
    await bot.hears(...texts);
  });

  test("a message that cannot be stored is tried again, in order", async ({ discord, bot }) => {
    let failures = 2;
    bot.decide = async () => failures-- <= 0 || Promise.reject(new Error("Disk full"));
    await bot.start();
    const room = discord.group(1);
    discord.write(room, 1, "One");
    const last = discord.write(room, 1, "Two");
    await bot.hears("One", "Two");
    await eventually(() => expect(bot.bookmark).toBe(last.id));
    expect(bot.warnings).toEqual([containing("Disk full")]);
  });

  test("the bookmark does not pass an unstored message, so the next start finds it", async ({ discord, bot }) => {
    bot.decide = async ({ text }) => text !== "Stuck" || Promise.reject(new Error("Disk full"));
    await bot.start();
    discord.write(discord.group(1), 1, "Stuck");
    discord.write(discord.group(2), 1, "Later");
    await bot.hears("Later");
    await bot.stop();
    bot.decide = async () => true;
    await bot.start();
    await eventually(() => expect(bot.texts).toContain("Stuck"));
  });

  test("history that keeps failing holds the bookmark, and not the chat", async ({ discord, bot }) => {
    await ranBefore(bot);
    const { bookmark } = bot;
    discord.write(discord.group(1), 1, "Missed");
    discord.plant("history", { status: 500 }, { times: Infinity });
    await bot.start();
    discord.write(discord.group(1), 1, "Live");
    await bot.hears("Live");
    await eventually(() => expect(bot.warnings).toEqual([containing("next start")]));
    await bot.stop();
    expect(bot.bookmark).toBe(bookmark);
  });

  test("on a quiet bot the bookmark follows the heartbeats, five minutes behind", async ({ discord, bot }) => {
    discord.socket.heartbeatMs = 300;
    discord.joinedAt = Date.now() - 100 * HOUR;
    bot.bookmarks.set(`discord:${discord.me.id}`, "1");
    await bot.start();
    await eventually(() => expect(bot.bookmark).not.toBe("1"));
    await bot.stop();
    for (const minutes of [7, 3])
      discord.write(discord.group(1), 1, `${minutes}`, { at: Date.now() - minutes * 60_000 });
    await bot.start();
    await bot.hears("3");
  });
});
