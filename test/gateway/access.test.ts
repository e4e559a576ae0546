import { describe, expect } from "vitest";
import { trustOf } from "../../src/gateway/access.ts";
import { conversationKey } from "../../src/gateway/conversation-key.ts";
import { containing, MEMBER, test } from "../support/harness.ts";
import { calls, rounds, says } from "../support/model.ts";

const GUEST = 99;
const OPEN = { channel: { allow_from: [MEMBER, "*"] } };
const offered = (site) => site.model.requests.at(-1).body.tools.map((tool) => tool.function.name);

test.for([
  ["42", "member"],
  ["TELEGRAM:42", "member"],
  ["@Some_Name", "member"],
  ["42|someone_else", "member"],
  ["*", "guest"],
  ["7|some_name", undefined],
  ["some_name", undefined],
  ["discord:42", undefined],
  ["4", undefined],
])("allow_from %s makes sender 42, @some_name: %s", ([entry, trust]) => {
  expect(trustOf([entry], "telegram", { id: "42", username: "some_name" })).toBe(trust);
});

test("a conversation has PicoClaw's session key", () => {
  expect(conversationKey("main", { from: { channel: "telegram", chat: "424242001" }, chatKind: "direct" })).toBe(
    "sk_v1_91ac502a99452be2a925a8b64019b109dd8c7f2d01091741aa87a415fcd5aec6",
  );
});

describe.concurrent("who gets in", () => {
  test("a stranger reaches no model, and is logged once with the entry that would admit them", async ({ site }) => {
    const gateway = await site.configure().gateway();
    site.telegram.say(GUEST, "Let me in");
    site.telegram.say(GUEST, "Please");
    site.telegram.say(MEMBER, "Hi");
    await site.sees(MEMBER, "Hello.");

    expect(site.model.requests).toHaveLength(1);
    expect(site.telegram.texts(GUEST)).toEqual([]);
    expect(gateway.stdout.match(/\[WARN\].*Refused.*/g)).toEqual([
      containing('add "99" to channel_list.telegram.allow_from'),
    ]);
  });

  test("an empty list admits nobody, and start-up says how to change that", async ({ site }) => {
    site.telegram.say(MEMBER, "Hi");
    const gateway = await site.configure({ channel: { allow_from: [""] } }).gateway();
    await gateway.kill("SIGTERM");
    expect(gateway.stdout).toMatch(/allow_from is empty, so nobody is admitted.*"\*" admits everyone/);
    expect(gateway.stdout).toContain("Refused a sender");
    expect(site.model.requests).toEqual([]);
  });

  test("a guest has a workspace of their own, no exec, and is denied side effects and fetches", async ({ site }) => {
    site.write("USER.md", "private notes");
    const attempts = [
      ["list_dir", { path: "." }],
      ["read_file", { path: `${site.workspace}/USER.md` }],
      ["list_dir", { path: ".." }],
      ["write_file", { path: "a", content: "b" }],
      ["web_fetch", { url: site.model.url }],
      ["exec", { command: "touch a" }],
    ];
    site.model.script = rounds({ calls: attempts }, says("Sorry."));
    const generous = { defaults: { restrict_to_workspace: false }, tools: { allow_read_paths: [".*"] } };
    await site.configure({ ...OPEN, ...generous }).gateway();
    site.telegram.say(GUEST, "Try it all");
    await site.answered(GUEST, "Sorry.");

    expect(offered(site)).not.toContain("exec");
    expect(site.model.results).toEqual([
      "(empty folder)",
      containing("outside the workspace"),
      containing("outside the workspace"),
      containing("needs a member's approval"),
      containing("needs a member's approval"),
      containing("guests may not run commands"),
    ]);
  });

  test("in a group, a guest's turn gets the chat but not what a member's tools returned", async ({ site }) => {
    site.write("diary.txt", "private notes");
    site.model.queue.push(calls("read_file", { path: "diary.txt" }), says("I have read it."));
    await site.configure(OPEN).gateway();
    site.telegram.say(-50, "Read my diary", { from: MEMBER });
    site.telegram.say(-50, "What did it say?", { from: GUEST });
    await site.answered(-50, "Hello.");
    expect(site.model.requests.at(-1).raw).toContain("I have read it.");
    expect(site.model.requests.at(-1).raw).not.toContain("private notes");
  });

  test('approval "everyone" denies a member\'s side effects, and not their reads', async ({ site }) => {
    site.model.script = rounds(
      {
        calls: [
          ["exec", { command: "touch a" }],
          ["list_dir", { path: "." }],
        ],
      },
      says("Denied."),
    );
    await site.configure({ tools: { approval: "everyone" } }).gateway();
    site.telegram.say(MEMBER, "Go");
    await site.sees(MEMBER, containing("✗ exec · denied: needs approval"), "Denied.");
    expect(site.model.results[1]).toBe("(empty folder)");
  });

  test('approval "nobody" gives a guest a member\'s workspace and tools, with a warning', async ({ site }) => {
    site.model.script = rounds(calls("exec", { command: "echo hi > a" }), says("Done."));
    const gateway = await site.configure({ ...OPEN, tools: { approval: "nobody" } }).gateway();
    site.telegram.say(GUEST, "Go");
    await site.answered(GUEST, "Done.");
    expect(site.read("a")).toBe("hi\n");
    expect(gateway.stdout).toMatch(/\[WARN\].*any stranger has a member's workspace and tools/);
  });

  test("a tool that is switched off is not offered, and allow_remote keeps exec for the terminal", async ({ site }) => {
    await site.configure({ tools: { exec: { allow_remote: false }, web_fetch: { enabled: false } } }).gateway();
    site.telegram.say(MEMBER, "Hi");
    await site.sees(MEMBER, "Hello.");
    expect(offered(site)).toEqual(["read_file", "write_file", "edit_file", "append_file", "list_dir"]);
    await site.run(["agent", "-m", "Hi"]);
    expect(offered(site)).toContain("exec");
  });
});
