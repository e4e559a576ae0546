import { DatabaseSync } from "@photostructure/sqlite";
import { describe, expect } from "vitest";
import { containing, MEMBER, test } from "../support/harness.ts";
import { eventually, freePort } from "../support/http.ts";
import { BOT_TOKEN } from "../support/telegram.ts";

const CONFLICT = { status: 409, description: "Conflict: terminated by other getUpdates request" };
const polls = (site) => site.telegram.callsOf("getUpdates");

describe.concurrent("polling Telegram", () => {
  test("a wrong token exits with one message that names the setting", async ({ site }) => {
    const { code, stdout, stderr } = await site
      .configure({ settings: { token: "1:wrong-token-value" } })
      .run(["gateway"]);
    expect(code).toBe(1);
    expect(stderr).toBe(
      "Error: Telegram rejected the bot token (401). Check channel_list.telegram.settings.token or PICOCLAW_CHANNELS_TELEGRAM_TOKEN.\n",
    );
    expect(stdout).not.toMatch(/wrong-token-value|Gateway started/);
  });

  test("one bot with a wrong token does not stop another, and /ready names it", async ({ site }) => {
    const bot = (token) => ({
      enabled: true,
      type: "telegram",
      allow_from: [MEMBER],
      settings: { token, base_url: site.telegram.url },
    });
    await site.configure({ channel_list: { good: bot(BOT_TOKEN), bad: bot("1:wrong"), empty: bot("") } }).gateway();
    site.telegram.say(MEMBER, "Hi");
    await site.sees(MEMBER, "Hello.");
    const channels = {
      good: { state: "up" },
      bad: { state: "failed", reason: containing("channel_list.bad.settings.token") },
      empty: { state: "failed", reason: containing("There is no bot token") },
    };
    expect(await site.get("/ready")).toMatchObject({ status: 503, body: { status: "not ready", channels } });
    expect(await site.get("/health")).toMatchObject({ status: 200, body: { channels } });
  });

  test("after two conflicts it goes on, with backoff, and drops no update", async ({ site }) => {
    site.telegram.fail("getUpdates", CONFLICT, { times: 2 });
    site.telegram.say(MEMBER, "Waiting");
    await site.configure({ settings: { poll_timeout_seconds: 1 } }).gateway();
    await site.sees(MEMBER, "Hello.");
    const [first, second, third] = polls(site);
    expect(second.at - first.at).toBeGreaterThanOrEqual(490);
    expect(third.at - second.at).toBeGreaterThanOrEqual(990);
    await eventually(async () => expect((await site.get("/ready")).status).toBe(200));
  });

  test("a lasting conflict makes it unready, and the log names the likely cause once", async ({ site }) => {
    site.telegram.fail("getUpdates", CONFLICT, { times: 999 });
    const gateway = await site.configure().gateway();
    await eventually(() => expect(polls(site)).toHaveLength(3));
    const reason = containing("another program is polling with this bot token");
    expect(await site.get("/ready")).toMatchObject({
      status: 503,
      body: { channels: { telegram: { state: "down", reason } } },
    });
    expect(gateway.stdout.match(/\[WARN\] channels: .*/g)).toEqual([reason]);
  });

  test("a rival that cuts only the long polls does not make it flap", async ({ site }) => {
    site.telegram.fail("getUpdates", CONFLICT, { times: 999, when: ({ timeout }) => timeout > 0 });
    const gateway = await site.configure().gateway();
    await eventually(() => expect(polls(site).length).toBeGreaterThanOrEqual(6));
    expect(gateway.stdout.match(/\[WARN\] channels: .*/g)).toHaveLength(1);
  });

  test("a poll that never returns is abandoned for a new one", async ({ site }) => {
    site.telegram.fail("getUpdates", { hang: true }, { when: ({ timeout }) => timeout > 0 });
    await site.configure({ settings: { poll_timeout_seconds: 1 } }).gateway();
    site.telegram.say(MEMBER, "Hi");
    await site.sees(MEMBER, "Hello.");
  });

  test("update ids that start afresh, lower, are not swallowed", async ({ site }) => {
    await site.configure({ settings: { poll_timeout_seconds: 1 } }).gateway();
    const message = site.telegram.say(MEMBER, "Hi");
    await site.sees(MEMBER, "Hello.");
    const before = polls(site).length;
    await eventually(() => expect(polls(site).length).toBeGreaterThan(before + 1));
    site.telegram.deliver({ ...message, message_id: 500 }, 5);
    await site.sees(MEMBER, "Hello.", "Hello.");
  });

  for (const args of [[], ["-d", "-T"]]) {
    test(`a network failure keeps the token out of the log (${args.join(" ") || "no flags"})`, async ({ site }) => {
      const base_url = `http://127.0.0.1:${await freePort()}`;
      const gateway = await site.configure({ settings: { base_url } }).gateway(args);
      await eventually(() => expect(gateway.stdout).toContain("Telegram could not be reached (ECONNREFUSED)"));
      expect(gateway.stdout + gateway.stderr + JSON.stringify(await site.get("/ready"))).not.toContain(BOT_TOKEN);
    });
  }

  test("a message that cannot be stored is not confirmed, and is answered once it can be", async ({ site }) => {
    await site.configure().gateway();
    const other = new DatabaseSync(`${site.home}/data/picoclaw.db`, { timeout: 5000 });
    other.exec("CREATE TRIGGER full BEFORE INSERT ON inbox BEGIN SELECT RAISE(ABORT, 'no room'); END");
    site.telegram.say(MEMBER, "Keep me");
    await eventually(async () =>
      expect((await site.get("/ready")).body.channels.telegram.reason).toMatch(/could not be stored.*no room/),
    );
    expect(site.telegram.pending).toHaveLength(1);

    other.exec("DROP TRIGGER full");
    other.close();
    await site.sees(MEMBER, "Hello.");
  });
});
