import { expect } from "vitest";
import { onEveryPlatform } from "../support/contract.ts";
import { LocalDiscord } from "../support/discord.ts";
import { containing } from "../support/harness.ts";
import { eventually } from "../support/http.ts";
import { echo, latch, says } from "../support/model.ts";
import { LocalSlack } from "../support/slack.ts";

/** Restarts after `write`, with the chats' history held back until the returned function is called. */
async function missing(chat, write) {
  await chat.gateway.kill("SIGTERM");
  if (chat.type === "slack") chat.platform.socket.keepsEvents = false;
  await write();
  const slow = latch();
  chat.platform.plant(chat.type === "slack" ? "conversations.history" : "history", slow, { times: Infinity });
  await chat.restart();
  return slow.open;
}

onEveryPlatform(
  (test) => {
    test("a live message overtakes history that hangs, and an old /stop then leaves its turn alone", async ({
      chat,
    }) => {
      const answer = latch();
      chat.model.queue.push(says("First."), says("Second.", answer));
      await chat.start();
      await chat.sees(chat.say("Hi").replies, "First.");
      const release = await missing(chat, () => chat.say(chat.typed("stop")));
      chat.say("Live");
      await eventually(() => expect(chat.model.requests).toHaveLength(2));
      release();
      await chat.answered(chat.dm, containing("only after newer messages"));
      answer.open();
      await chat.answered(chat.dm, "Second.");
    });

    test("what a stranger wrote before they were paired is not answered from history", async ({ chat, site }) => {
      chat.model.script = echo;
      await chat.start({ channel: { allow_from: [] } });
      const [{ text }] = await chat.sees(chat.say("Hi").replies, containing("pairing approve"));
      await chat.settled();
      const release = await missing(chat, async () => {
        chat.say("As a stranger");
        await site.run(["pairing", "approve", /approve (\w+)/.exec(text)[1]]);
        chat.say("As a member");
      });
      release();
      await chat.sees(chat.dm, text, "Re: As a member");
    });
  },
  [LocalDiscord, LocalSlack],
);

onEveryPlatform(
  (test) => {
    test("a missed stop is carried out though another conversation of its channel has gone on", async ({ chat }) => {
      chat.model.script = (body) => (JSON.stringify(body).includes("Endless") ? says("Never.", latch()) : echo(body));
      await chat.start({ session: { dimensions: ["chat", "topic"] } });
      const { replies } = chat.say("Endless", { place: chat.group });
      await eventually(() => expect(chat.model.requests).toHaveLength(1));
      const release = await missing(chat, () => chat.say("!stop", { place: replies }));
      await chat.sees(chat.say("Other", { place: chat.group, from: 2 }).replies, "Re: Other");
      release();
      await chat.sees(replies, "Stopped.");
    });
  },
  [LocalSlack],
);
