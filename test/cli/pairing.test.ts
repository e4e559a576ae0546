import { describe, expect } from "vitest";
import { test } from "../support/contract.ts";
import { containing } from "../support/harness.ts";
import { eventually } from "../support/http.ts";
import { calls } from "../support/model.ts";

const EMPTY = { channel: { allow_from: [] } };
const listed = async (site) => JSON.parse((await site.run(["pairing", "list", "--json"])).stdout);

describe.concurrent("picoclaw pairing", () => {
  test("lists a code once however often the stranger writes, with their name made harmless", async ({ chat, site }) => {
    await chat.start(EMPTY);
    expect((await site.run(["pairing", "list"])).stdout).toContain("Nobody is paired or waiting.");
    const from = { id: 7, is_bot: false, first_name: "Red\u001b[31m\nLine" };
    for (const message_id of [101, 102])
      chat.platform.deliver({
        message_id,
        date: 1,
        chat: { id: Number(chat.platform.direct(7).chat), type: "private" },
        from,
        text: "Hi",
      });
    await eventually(() => expect(chat.platform.pending).toEqual([]));
    await chat.settled();
    const [{ code }] = await listed(site);
    await chat.sees(chat.platform.direct(7), containing(`picoclaw pairing approve ${code}`));
    expect((await site.run(["pairing", "list"])).stdout).toBe(
      `CODE      SENDER      STATE                 NAME\n${code}  telegram:7  waiting, 60 min left  Red\\u001b[31m\\nLine\n`,
    );
    await site.run(["pairing", "approve", code.toLowerCase()]);
    expect((await site.run(["pairing", "list"])).stdout).toMatch(/telegram:7 {2}paired \d{4}-\d\d-\d\d/);
  });

  test("a revoked member's turn stops after its present tool, and what they have waiting never runs", async ({
    chat,
    site,
  }) => {
    chat.model.queue.push(calls("exec", { command: site.blockingCommand }));
    await chat.start(EMPTY);
    await chat.sees(chat.say("Hi").replies, containing("pairing approve"));
    const [{ code }] = await listed(site);
    await site.run(["pairing", "approve", code]);
    chat.say("Go");
    await chat.answered(chat.dm, containing("🔧 exec"));
    chat.say("And then");
    await eventually(() => expect(chat.platform.pending).toEqual([]));
    await site.run(["pairing", "revoke", code]);
    site.release();
    await chat.settled();
    expect([chat.statuses, chat.model.requests.length]).toEqual([["cancelled", "cancelled"], 1]);
  });

  test("a turn does not go on after a restart that has made its member a guest", async ({ chat, site }) => {
    chat.model.queue.push(calls("exec", { command: site.blockingCommand }));
    await chat.start();
    chat.say("Go");
    await chat.answered(chat.dm, containing("🔧 exec"));
    await chat.gateway.kill();
    site.release();
    await chat.start({ channel: { allow_from: ["*"] } });
    await chat.answered(chat.dm, "Stopped.");
    expect(chat.model.requests).toHaveLength(1);
  });

  test("a code runs out after an hour, and the stranger can then get another", async ({ chat, site }) => {
    await chat.start(EMPTY);
    await chat.sees(chat.say("Hi").replies, containing("pairing approve"));
    const [{ code }] = await listed(site);
    site.query("UPDATE pairings SET expires_at = expires_at - 3600000");
    expect(await site.run(["pairing", "approve", code])).toMatchObject({
      code: 1,
      stderr: containing("or its hour is over"),
    });
    await chat.sees(chat.say("Hi").replies, containing(code), expect.not.stringContaining(code));
    expect(await site.run(["pairing", "revoke", "12345"])).toMatchObject({
      code: 1,
      stderr: containing("neither paired nor waiting"),
    });
  });

  test("a flood of strangers gets 20 codes, leaves no text behind, and cannot fill the log", async ({ chat, site }) => {
    await chat.start(EMPTY);
    for (let from = 100; from < 400; from++) chat.say("Let me in", { place: chat.platform.direct(from), from });
    await eventually(() => expect(chat.platform.pending).toEqual([]));
    await chat.settled();
    expect([chat.platform.requestsOf("send").length, (await listed(site)).length]).toEqual([20, 20]);
    expect([site.query("SELECT 1 FROM inbox").length, site.query("SELECT 1 FROM conversations").length]).toEqual([
      0, 1,
    ]);
    expect(chat.gateway.stdout.match(/Refused a sender/g)).toHaveLength(60);
    expect(chat.gateway.stdout.match(/no more are given out/g)).toHaveLength(1);
  });
});
