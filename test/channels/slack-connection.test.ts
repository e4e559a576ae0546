import { describe, expect } from "vitest";
import { eventually, freePort } from "../support/http.ts";
import { LocalSlack } from "../support/slack.ts";
import { gate, test } from "../support/slack-bench.ts";

const containing = (words) => expect.stringContaining(words);
const UP = { state: "up" };
const down = (words) => ({ state: "down", reason: containing(words) });
const hoursAgo = (hours) => (Date.now() / 1000 - hours * 3600).toFixed(6);

describe.concurrent("connecting to Slack", () => {
  for (const [what, key, value] of [
    ["a missing", "bot_token", () => ""],
    ["a missing", "app_token", () => ""],
    ["a wrong", "bot_token", () => "xoxb-wrong"],
    ["a wrong", "app_token", () => "xapp-wrong"],
    ["the other token as", "bot_token", ({ app_token }) => app_token],
    ["the other token as", "app_token", ({ bot_token }) => bot_token],
  ]) {
    test(`${what} ${key} fails, naming it`, async ({ slack, bench }) => {
      await bench.configure({ [key]: value(slack.settings) });
      await bench.listen();
      expect(bench.statuses).toEqual([{ state: "failed", reason: containing(`channel_list.work.settings.${key}`) }]);
      expect(bench.bookmark).toBeUndefined();
    });
  }

  test("while Slack is unreachable it is down, and then comes up", async ({ bench }) => {
    const port = await freePort();
    await bench.configure({ base_url: `http://127.0.0.1:${port}/api/` });
    bench.listen();
    await eventually(() => expect(bench.statuses[0]).toEqual(down("ECONNREFUSED")));
    const late = await LocalSlack.start({ port });
    await eventually(() => expect(bench.statuses.at(-1)).toEqual(UP));
    late.close();
    await eventually(() => expect(bench.statuses.slice(-2)).toEqual([down("was lost"), down("ECONNREFUSED")]));
  });

  test("a socket that is refused, or never greets, is tried again", async ({ slack, bench }) => {
    slack.plant("apps.connections.open", { status: 503 });
    slack.socket.greets = false;
    bench.listen();
    await eventually(() => expect(bench.statuses.slice(0, 2)).toEqual([down("503"), down("greeting")]));
    slack.socket.greets = true;
    await eventually(() => expect(bench.statuses.at(-1)).toEqual(UP));
  });

  test("a routine disconnect is not an outage, and a cut is", async ({ slack, bench }) => {
    await bench.start();
    slack.socket.refresh();
    slack.write(slack.direct(1), 1, "One");
    await bench.hears("One");
    slack.dropConnection();
    slack.write(slack.direct(1), 1, "Two");
    await bench.hears("One", "Two");
    expect(bench.statuses).toEqual([UP, UP, down("was lost"), UP]);
  });

  test("a stop ends a connecting that hangs", async ({ slack, bench }) => {
    slack.plant("apps.connections.open", { hang: true });
    bench.listen();
    await eventually(() => expect(slack.requestsOf("apps.connections.open")).toHaveLength(1));
    await bench.stop();
    expect(bench.statuses).toEqual([]);
  });
});

describe.concurrent("catching up on Slack", () => {
  async function outage(slack, bench) {
    slack.socket.keepsEvents = false;
    await bench.start();
    await bench.stop();
  }

  test("the first start reads nothing, and the next reads from there, oldest first", async ({ slack, bench }) => {
    slack.socket.keepsEvents = false;
    const place = slack.direct(1);
    const old = slack.write(place, 1, "Before", { fields: { ts: hoursAgo(1) } });
    await outage(slack, bench);
    expect(slack.requestsOf("conversations.history")).toEqual([]);

    const one = slack.write(place, 1, "One");
    slack.write({ ...place, thread: old.id }, 1, "Two");
    slack.write({ ...place, thread: one.id }, 1, "Three");
    const last = slack.write(place, 1, "Four");
    // The bookmark passes only what was written before the connection was made.
    await eventually(() => expect(hoursAgo(0) > last.id).toBe(true));
    await bench.start();
    await bench.hears("One", "Two", "Three", "Four");
    expect(bench.received.map(({ from }) => from.thread)).toEqual([undefined, old.id, one.id, undefined]);
    await eventually(() => expect(bench.bookmark).toBe(last.id));
  });

  test("a recent thread is read though its root is far back, and a cut is warned of", async ({ slack, bench }) => {
    await outage(slack, bench);
    const place = slack.thread(1, 1);
    bench.recent = [place];
    slack.write(place, 1, "In the thread");
    const texts = Array.from({ length: 101 }, (_, index) => `Line ${index}`);
    for (const text of texts) slack.write(slack.group(1), 1, text);
    await bench.start();
    await bench.hears("In the thread", ...texts.slice(1));
    expect(bench.warnings).toEqual([containing("Only the last 100")]);
  });

  test("it reads neither past 24 hours nor from before it was invited", async ({ slack, bench }) => {
    slack.socket.keepsEvents = false;
    bench.bookmark = hoursAgo(48);
    slack.write(slack.direct(1), 1, "Too old", { fields: { ts: hoursAgo(25) } });
    slack.write(slack.direct(1), 1, "Yesterday", { fields: { ts: hoursAgo(23) } });
    slack.write(slack.group(1), 1, "Among ourselves");
    slack.write(slack.group(1), 1, "has joined", { fields: { subtype: "channel_join", user: slack.me.user } });
    slack.write(slack.group(1), 1, "Welcome");
    await bench.start();
    await bench.hears("Yesterday", "Welcome");
  });

  test("a live message follows its chat's missed ones, while the rest is still unread", async ({ slack, bench }) => {
    await outage(slack, bench);
    const { bookmark } = bench;
    slack.plant("users.conversations", { hang: true });
    slack.write(slack.direct(1), 1, "Missed");
    await bench.start();
    slack.write(slack.direct(1), 1, "Live");
    await slack.socket.envelopes.at(-1).answer;
    expect(bench.texts).toEqual(["Missed", "Live"]);
    expect(bench.bookmark).toBe(bookmark);
  });

  test("slow history does not hold up an acknowledgement", async ({ slack, bench }) => {
    await outage(slack, bench);
    const { until, open } = gate();
    slack.plant("conversations.history", { until });
    slack.write(slack.direct(1), 1, "Missed");
    await bench.start();
    const { id } = slack.write(slack.direct(1), 1, "Live");
    await slack.socket.envelopes.at(-1).answer;
    open();
    await bench.hears("Live", "Missed");
    await eventually(() => expect(bench.bookmark).toBe(id));
  });

  test("a rate limit warns, and the reading goes on after it", async ({ slack, bench }) => {
    await outage(slack, bench);
    slack.plant("conversations.history", { retryAfter: 1 });
    slack.write(slack.direct(1), 1, "Missed");
    await bench.start();
    await bench.hears("Missed");
    expect(bench.warnings).toEqual([containing("429")]);
    expect(bench.statuses).toEqual([UP]);
  });

  test("without the scope to list chats it warns, and reads the recent ones", async ({ slack, bench }) => {
    await outage(slack, bench);
    slack.scopes.delete("im:read");
    bench.recent = [slack.direct(1)];
    slack.write(slack.direct(1), 1, "Missed");
    await bench.start();
    await bench.hears("Missed");
    expect(bench.warnings).toEqual([containing("im:read")]);
  });

  test("a message that was never stored is found after a restart", async ({ slack, bench }) => {
    slack.socket.keepsEvents = false;
    await bench.start();
    bench.onReceive = ({ text }) => text === "Stored" || Promise.reject(new Error("No room."));
    slack.write(slack.direct(1), 1, "Not stored");
    slack.write(slack.direct(2), 2, "Stored");
    await slack.socket.envelopes.at(-1).answer;
    await bench.stop();
    bench.onReceive = () => true;
    await bench.start();
    await bench.hears("Stored", "Not stored");
  });
});
