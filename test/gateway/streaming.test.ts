import { describe, expect } from "vitest";
import { onEveryPlatform, test } from "../support/contract.ts";
import { LocalDiscord } from "../support/discord.ts";
import { containing } from "../support/harness.ts";
import { eventually } from "../support/http.ts";
import { latch, says, slowly } from "../support/model.ts";

describe.concurrent("streaming", () => {
  const STREAMING = { settings: { streaming: { enabled: true, throttle_seconds: 0, min_growth_chars: 1 } } };

  test.for([true, false])(
    "text that turns out to lead to a call stays above it (feedback %s)",
    async (enabled, { chat }) => {
      const held = latch();
      const call = { index: 0, id: "a", function: { name: "list_dir", arguments: '{"path":"."}' } };
      const { events } = slowly("Let me ", held.until, "look.");
      chat.model.queue.push({ events: events.toSpliced(3, 0, { choices: [{ delta: { tool_calls: [call] } }] }) });
      await chat.start({ ...STREAMING, feedback: { enabled } });
      chat.say("Go");
      const [draft] = await chat.sees(chat.dm, "Let me");
      held.open();
      await chat.answered(chat.dm, "Hello.");
      await chat.settled();
      const [interim] = await chat.sees(
        chat.dm,
        "Let me look.",
        ...(enabled ? [containing("✓ list_dir")] : []),
        "Hello.",
      );
      expect(interim).toMatchObject({ id: draft.id, buttons: [] });
    },
  );

  test("the draft of an attempt that breaks off is taken back, and reasoning is never drafted", async ({ chat }) => {
    const held = latch();
    chat.model.queue.push({
      events: slowly("<think>a private thought </think>", "Wrong start ", held.until).events.slice(0, 3),
      end: "cut",
    });
    await chat.start({ ...STREAMING, feedback: { enabled: false } });
    chat.say("Go");
    await chat.sees(chat.dm, "Wrong start");
    held.open();
    await chat.sees(chat.dm, "Hello.");
    expect(JSON.stringify(chat.platform.requests)).not.toContain("private thought");
  });

  test("an answer whose draft was deleted arrives as a new message", async ({ chat }) => {
    const held = latch();
    chat.model.script = () => slowly("One ", held.until, "two.");
    await chat.start({ settings: { streaming: { enabled: true } } });
    chat.say("Go");
    const [draft] = await chat.sees(chat.dm, "One");
    chat.platform.erase(chat.dm, draft.id);
    held.open();
    await chat.sees(chat.dm, "One two.");
  });

  test("a draft that is stopped goes, and one that lands after the answer goes too", async ({ chat }) => {
    const late = latch();
    chat.model.queue.push(
      slowly("Endless ", latch().until),
      slowly(
        "Short ",
        eventually(() => expect(chat.platform.requests.some(({ faulted }) => faulted)).toBe(true)),
        "one.",
      ),
    );
    await chat.start(STREAMING);
    chat.say("Go");
    await chat.press(chat.dm, "Stop");
    await chat.sees(chat.dm, "Stopped.");

    chat.platform.plant("send", late);
    chat.say("Again");
    await chat.sees(chat.dm, "Stopped.", "Short one.");
    late.open();
    await eventually(() => expect(chat.platform.requestsOf("remove")).toHaveLength(2));
    await chat.sees(chat.dm, "Stopped.", "Short one.");
  });

  async function drafted(chat, reply) {
    const held = latch();
    chat.model.queue.push(reply(slowly("One ", held.until, "two.")));
    await chat.start({ ...STREAMING, feedback: { enabled: false } });
    chat.say("Go");
    await chat.sees(chat.dm, "One");
    return held.open;
  }

  test.for([400, 500])("a draft whose edits all get %i gives way to the whole answer", async (status, { chat }) => {
    const finish = await drafted(chat, (reply) => reply);
    chat.platform.plant("edit", { status }, { times: Infinity });
    finish();
    await chat.sees(chat.dm, "One two.");
    await chat.settled();
  });

  test("after an outage of every call, the draft still becomes the answer", async ({ chat }) => {
    const finish = await drafted(chat, (reply) => reply);
    const [draft] = chat.platform.shown(chat.dm);
    const ends = ["edit", "remove"].map((action) => chat.platform.plant(action, { status: 500 }, { times: Infinity }));
    finish();
    await eventually(() => expect(chat.platform.requestsOf("remove")).toHaveLength(1));
    for (const end of ends) end();
    expect(await chat.sees(chat.dm, "One two.")).toMatchObject([{ id: draft.id }]);
  });

  test("a draft that led to a call and cannot be finished is not left half written", async ({ chat }) => {
    const call = { index: 0, id: "a", function: { name: "list_dir", arguments: '{"path":"."}' } };
    const finish = await drafted(chat, ({ events }) => ({
      events: events.toSpliced(3, 0, { choices: [{ delta: { tool_calls: [call] } }] }),
    }));
    chat.platform.plant("edit", { status: 400 }, { times: Infinity });
    finish();
    await chat.answered(chat.dm, "Hello.");
    await eventually(() => expect(chat.platform.read(chat.dm)).not.toContain("One"));
  });

  test("a slow placeholder that a reply has overtaken is not sent twice", async ({ chat }) => {
    const [slow, answer] = [latch(), latch()];
    chat.model.queue.push(says("Hello.", answer));
    await chat.start({ channel: { placeholder: { enabled: true } } });
    chat.platform.plant("send", slow);
    chat.say("Go");
    await eventually(() => expect(chat.platform.requestsOf("send")).toHaveLength(1));
    const replies = [await chat.command("start"), await chat.command("model")];
    slow.open();
    await chat.sees(chat.dm, ...replies, "Thinking...");
    answer.open();
    await chat.sees(chat.dm, ...replies, "Hello.");
  });

  test("a draft whose send fails for a passing reason is sent again", async ({ chat }) => {
    chat.platform.plant("send", { status: 500 });
    (await drafted(chat, (reply) => reply))();
    await chat.sees(chat.dm, "One two.");
  });
});

onEveryPlatform(
  (test) => {
    test("a placeholder whose reply is lost is found again by its nonce, and removed", async ({ chat }) => {
      const held = latch();
      chat.model.queue.push(says("Hello.", held));
      await chat.start({ channel: { placeholder: { enabled: true } } });
      chat.platform.plant("send", { loseReply: true });
      chat.say("Go");
      await chat.sees(chat.dm, "Thinking...");
      held.open();
      await chat.sees(chat.dm, "Hello.");
    });
  },
  [LocalDiscord],
);
