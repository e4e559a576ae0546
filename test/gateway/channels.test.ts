import { describe, expect } from "vitest";
import { obedient, order } from "../support/agents.ts";
import { LocalDiscord } from "../support/discord.ts";
import { containing, MEMBER, test } from "../support/harness.ts";
import { eventually } from "../support/http.ts";
import { calls, echo, latch, picturesOf, rounds, says, slowly } from "../support/model.ts";
import { PICO_TOKEN, PicoClient } from "../support/pico.ts";
import { LocalSlack } from "../support/slack.ts";
import { LocalTelegram } from "../support/telegram.ts";

const sees = (platform, place, ...texts) => eventually(() => expect(platform.read(place)).toEqual(texts));

describe.concurrent("several channels", () => {
  test("two bots of each type run side by side, each with its own history, while a broken one is named", async ({
    site,
  }) => {
    const bots = {};
    for (const Platform of [LocalTelegram, LocalDiscord, LocalSlack])
      for (const bot of [1, 2]) bots[`${Platform.type}${bot}`] = await site.add(Platform, { bot });
    const channel_list = Object.fromEntries(
      Object.entries(bots).map(([name, platform]) => [name, site.channelFor(platform)]),
    );
    channel_list.broken = site.channelFor(await site.add(LocalDiscord), {}, { token: "not.the.right-token" });
    site.model.script = ({ messages }) =>
      says(`${/"channel":"(\w+)"/.exec(messages.at(-1).content)[1]}, ${messages.length}`);
    await site.configure({ channel_list }).gateway();

    for (const [name, platform] of Object.entries(bots)) {
      await platform.connected();
      await sees(platform, platform.write(platform.direct(MEMBER), MEMBER, "Hi").replies, `${name}, 2`);
    }
    await eventually(async () => {
      const { status, body } = await site.get("/ready");
      expect([status, body.channels]).toEqual([
        503,
        {
          ...Object.fromEntries(Object.keys(bots).map((name) => [name, { state: "up" }])),
          broken: { state: "failed", reason: containing("Check channel_list.broken.settings.token") },
        },
      ]);
    });
  });

  test("the environment alone sets up Discord and Slack, and their slash commands are answered", async ({ site }) => {
    const [discord, slack] = [await site.add(LocalDiscord), await site.add(LocalSlack)];
    const env = Object.fromEntries(
      [discord, slack].flatMap((platform) =>
        Object.entries({ ...platform.settings, allow_from: platform.userId(MEMBER) }).map(([key, value]) => [
          `PICOCLAW_CHANNELS_${platform.constructor.type}_${key}`.toUpperCase(),
          value,
        ]),
      ),
    );
    const gateway = await site.configure({ channel_list: {} }).gateway([], { env });
    await Promise.all([discord.connected(), slack.connected()]);
    await eventually(() => discord.slash(discord.direct(MEMBER), MEMBER, "feedback", "separate"));
    await eventually(() =>
      expect(discord.read(discord.direct(MEMBER))).toContain("Each tool call gets a message of its own."),
    );
    await slack.command(slack.group(1), MEMBER, "help");
    await sees(slack, slack.group(1), containing("!stop Stop the turn"));
    expect(gateway.stdout).not.toMatch(/admits nobody|Unknown|Not supported/);
  });
});

describe.concurrent("pico", () => {
  async function start(site, { settings, channel, ...config } = {}) {
    const pico = { enabled: true, settings: { token: PICO_TOKEN, ...settings }, ...channel };
    const gateway = await site.configure({ channel_list: { pico }, feedback: { enabled: false }, ...config }).gateway();
    return { gateway, client: await connect(site) };
  }
  const connect = (site, options) => PicoClient.connect(`127.0.0.1:${site.port}`, options);

  test("a background task's report ends no turn", async ({ site }) => {
    site.model.script = obedient;
    const { client } = await start(site);
    client.say(order("spawn", { task: "Work" }));
    await eventually(() => expect(client.messages.at(-1).content).toContain("[System"));
    client.say("/help");
    const [{ id }] = site.query("SELECT id FROM runs ORDER BY number");
    await eventually(async () =>
      expect((await client.got("turn.end")).map(({ run_id }) => run_id)).toEqual([id, undefined]),
    );
  });

  test("a turn is typing, tool calls as data, the answer's own Markdown and an end frame", async ({ site }) => {
    const answer = "# Title\n\n| a | b |\n|---|---|\n| 1 | 2 |";
    site.model.script = rounds(calls("read_file", { path: "none" }, { text: "Let me *look*." }), says(answer));
    const { client } = await start(site);
    client.say("Go");
    expect(await client.got("turn.end")).toEqual([
      { run_id: site.query("SELECT id FROM runs")[0].id, status: "completed" },
    ]);
    await eventually(() =>
      expect(client.messages).toMatchObject([
        { content: "Let me *look*." },
        {
          kind: "tool_calls",
          tool_calls: [
            { function: { name: "read_file", arguments: '{"path":"none"}' }, result: { outcome: "failed" } },
          ],
        },
        { content: answer },
      ]),
    );
    expect(client.frames.map(({ type }) => type).filter((type) => !/^(message|tool_calls)/.test(type))).toEqual([
      "typing.start",
      "typing.stop",
      "turn.end",
    ]);
    await expect(connect(site, { token: "wrong" })).rejects.toMatchObject({ status: 401 });
    await expect(connect(site, { origin: "https://example.com" })).rejects.toMatchObject({ status: 403 });
  });

  test("an answer streams as updates of one message, and /stop ends the turn as cancelled", async ({ site }) => {
    const held = latch();
    site.model.queue.push(slowly("One ", held.until, "two."), slowly("Endless ", latch().until));
    const { client } = await start(site, { settings: { streaming: { enabled: true } } });
    client.say("Go");
    await client.got("message.create");
    held.open();
    await client.got("turn.end");
    expect([client.payloadsOf("message.create"), client.messages]).toMatchObject([
      [{ content: "One" }],
      [{ content: "One two." }],
    ]);
    client.say("Again");
    await client.got("message.create", 2);
    client.say("/stop");
    expect((await client.got("turn.end", 2))[1].status).toBe("cancelled");
  });

  test("an answer is kept for a client that is away, across a restart, and sessions stay apart", async ({ site }) => {
    const held = latch();
    site.model.queue.push(says("Kept.", held));
    site.model.script = echo;
    const { gateway, client } = await start(site);
    client.say("Go");
    await eventually(() => expect(site.model.requests).toHaveLength(1));
    await client.close();
    held.open();
    await gateway.kill("SIGTERM");
    await site.gateway();

    const other = await connect(site, { session: "other" });
    other.say("mine");
    await other.got("turn.end");
    const back = await connect(site);
    await back.got("turn.end");
    expect([other.messages, back.messages]).toMatchObject([[{ content: "Re: mine" }], [{ content: "Kept." }]]);
  });

  const contents = ({ messages }) => messages.flatMap(({ content }) => content || []);

  /** The frames of both connections, as one client would hold them. */
  async function reconnect(site, client) {
    const back = await connect(site);
    back.frames.unshift(...client.frames);
    return back;
  }

  test.for([
    ["a draft", { settings: { streaming: { enabled: true } } }],
    ["a placeholder", { channel: { placeholder: { enabled: true } } }],
  ])("a client that left with %s on its screen comes back to the answer alone", async ([, config], { site }) => {
    const held = latch();
    site.model.queue.push(slowly("One ", held.until, "two."));
    const { client } = await start(site, config);
    client.say("Go");
    await client.got("message.create");
    await client.close();
    held.open();
    await eventually(() => expect(site.query("SELECT status FROM runs")).toEqual([{ status: "completed" }]));
    const back = await reconnect(site, client);
    await back.got("turn.end");
    expect(contents(back)).toEqual(["One two."]);
  });

  test("turn.end is a turn's last frame, even when edits are paced", async ({ site }) => {
    site.model.script = rounds(...Array(3).fill(calls("exec", { command: "sleep 0.05" })), says("Done."));
    const { client } = await start(site, { channel: { rate_limit: { per_chat: 5 } } });
    client.say("Go");
    await client.got("turn.end");
    await eventually(() => expect(site.query("SELECT 1 FROM progress_messages WHERE closed = 0")).toEqual([]));
    await client.settled();
    expect(client.frames.at(-1).type).toBe("turn.end");
  });

  test("what was kept comes in order, though the client is back before the last of it was tried", async ({ site }) => {
    const held = latch();
    const texts = ["a", "b", "c", "d", "e", "f"];
    site.model.script = rounds({ calls: texts.map((content) => ["message", { content }]), ...held }, says("Done."));
    const { client } = await start(site, { channel: { rate_limit: { per_chat: 5 } } });
    client.say("Go");
    await eventually(() => expect(site.model.requests).toHaveLength(1));
    await client.close();
    held.open();
    await eventually(() => expect(site.query("SELECT 1 FROM outbox_parts")).not.toEqual([]));
    const back = await connect(site);
    await back.got("turn.end");
    expect(contents(back)).toEqual([...texts, "Done."]);
  });

  test("an answer that stood back for an earlier message follows it, with no new connection", async ({ site }) => {
    site.model.script = echo;
    const { client } = await start(site);
    client.say("one");
    await client.got("turn.end");
    // As when two entries of one commit are announced in the wrong order: the earlier is not in the lane yet.
    site.query("UPDATE outbox SET status = 'pending'");
    client.say("two");
    await eventually(() => expect(contents(client)).toEqual(["Re: one", "Re: two"]));
  });

  test("a request that ran out while the client was away comes with its verdict", async ({ site }) => {
    const held = latch();
    site.model.script = rounds(calls("exec", { command: "true" }, held), says("Not run."));
    const { client } = await start(site, { tools: { approval: "everyone", approval_timeout_seconds: 0.3 } });
    client.say("Go");
    await eventually(() => expect(site.model.requests).toHaveLength(1));
    await client.close();
    held.open();
    await eventually(() => expect(site.query("SELECT status FROM runs")).toEqual([{ status: "completed" }]));
    const back = await connect(site);
    await back.got("turn.end");
    expect(contents(back)).toEqual([containing("nobody answered in time"), "Not run."]);
  });

  test("a picture goes in, a file comes out, and /approve lets a call go on", async ({ site }) => {
    site.model.script = rounds(
      calls("exec", { command: "cp uploads/* copy.png" }),
      calls("send_file", { path: "copy.png" }),
      says("There."),
    );
    const { client } = await start(site, { tools: { approval: "everyone" } });
    client.say("Copy it", { media: [`data:image/png;base64,${btoa("pixels")}`] });
    await eventually(() => expect(client.messages.at(-1).content).toContain("Allow this call of `exec`?"));
    await site.requestsArrived();
    client.say("/approve");
    expect(await client.got("turn.end")).toMatchObject([{ status: "completed", run_id: containing("run-") }]);

    expect(picturesOf(site.model.requests[0].body)).toEqual([["image/png", Buffer.from("pixels")]]);
    const [{ url }] = client.messages.find(({ attachments }) => attachments).attachments;
    const response = await fetch(`http://127.0.0.1:${site.port}${url}`, {
      headers: { authorization: `Bearer ${PICO_TOKEN}` },
    });
    expect(await response.text()).toBe("pixels");
  });
});
