import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { GUEST, test } from "../support/contract.ts";
import { containing } from "../support/harness.ts";
import { eventually } from "../support/http.ts";
import { API_KEY, calls, echo, latch, picturesOf, rounds, says } from "../support/model.ts";

const document = (name, content = "text") => ({ kind: "file", name, mime: "text/plain", bytes: Buffer.from(content) });
const photo = (content) => ({ kind: "image", name: "photo.jpg", mime: "image/jpeg", bytes: Buffer.from(content) });
const VOICE = { kind: "voice", name: "voice.ogg", mime: "audio/ogg", bytes: Buffer.from("OggS") };
const LIST = calls("list_dir", { path: "." });

describe.concurrent("files that come in", () => {
  test("a name is made plain, stays in uploads/ and replaces nothing", async ({ chat, site }) => {
    await chat.start();
    const names = [
      "../../config.json",
      "a b;$(x).txt",
      "a b;$(x).txt",
      ".bashrc",
      "résumé 報告.pdf",
      "..",
      `${"報".repeat(200)}.txt`,
    ];
    chat.say("", { files: names.map((name, index) => document(name, String(index))) });
    await chat.sees(chat.dm, "Hello.");
    expect(readdirSync(join(site.workspace, "uploads")).sort()).toEqual(
      [
        "config.json",
        "a_b_x_.txt",
        "a_b_x_-2.txt",
        "bashrc",
        "résumé_報告.pdf",
        "file",
        `${"報".repeat(55)}.txt`,
      ].sort(),
    );
    expect([site.read("uploads/a_b_x_.txt"), site.read("uploads/a_b_x_-2.txt")]).toEqual(["1", "2"]);
  });

  test("a guest's file goes to the guest's own folder", async ({ chat, site }) => {
    chat.model.script = rounds(calls("read_file", { path: "uploads/a.txt" }), says("Read."));
    await chat.start({ open: true });
    await chat.answered(
      chat.say("", { place: chat.platform.direct(GUEST), from: GUEST, files: [document("a.txt", "mine")] }).replies,
      "Read.",
    );
    expect([chat.model.results, readdirSync(site.workspace)]).toEqual([[containing("mine")], []]);
  });

  test("the path of a guest's file leads a member to that file, and another guest nowhere", async ({ chat, site }) => {
    site.write("uploads/a.txt", "the member's");
    await chat.start({ open: true, session: { dimensions: ["chat", "sender"] } });
    const place = chat.group;
    await chat.answered(
      chat.say("", { place, from: GUEST, files: [document("a.txt", "the guest's")] }).replies,
      "Hello.",
    );
    const [, path] = /saved as ([^\]]+)/.exec(chat.model.requests[0].raw);
    chat.model.script = rounds(calls("read_file", { path }), says("Read."));
    for (const [from, result] of [
      [1, "the guest's"],
      [100, "Access denied"],
    ]) {
      chat.say("Read it", { place, from });
      await eventually(() => expect(chat.model.results).toEqual([containing(result)]));
    }
  });

  test("an album goes to image_model, as do the next three turns, and then its pictures are let go", async ({
    chat,
  }) => {
    await chat.start({ models: ["eyes"], defaults: { image_model: "eyes" } });
    chat.say("", { files: [photo("one"), photo("two")] });
    for (const text of ["a", "b", "c", "d"]) chat.say(text);
    await eventually(() => expect(chat.model.requests).toHaveLength(5));
    const seen = chat.model.requests.map(({ body }) =>
      [body.model, ...picturesOf(body).map(([, bytes]) => String(bytes))].join(),
    );
    expect(seen).toEqual([...Array(4).fill("eyes,one,two"), "test"]);
    expect(chat.model.lastMessages[1].content).toMatch(/saved as uploads\/photo\.jpg\]\n\[The picture is not shown/);
  });

  test.for([400, 500])(
    "a model that refuses pictures with %i is asked again without them, and told",
    async (status, { chat }) => {
      chat.model.script = (body) => (picturesOf(body).length > 0 ? { status } : says("I cannot see it."));
      await chat.start();
      chat.say("What is this?", { files: [photo("one")] });
      await chat.sees(chat.dm, containing("↻ The model refused the picture"), "I cannot see it.");
      expect(chat.model.lastMessages[1].content).toContain("[The picture is not shown: this model refused it.]");
      expect(chat.gateway.stdout).toContain("Set agents.defaults.image_model");
      const before = chat.model.requests.length;
      chat.say("Next");
      await chat.sees(chat.dm, expect.anything(), "I cannot see it.", "I cannot see it.");
      expect(chat.model.requests).toHaveLength(before + 1);
    },
  );

  test("while the model is out of credit, a fallback that sees no pictures is asked without them", async ({ chat }) => {
    const blind = (body) => (picturesOf(body).length > 0 ? { status: 400 } : says("I cannot see it."));
    chat.model.script = (body) => (body.model === "test" ? { status: 402 } : blind(body));
    await chat.start({ models: ["backup"], defaults: { model_fallbacks: ["backup"] } });
    chat.say("What is this?", { files: [photo("one")] });
    await chat.answered(chat.dm, "I cannot see it.");
  });

  test("a file that is larger than it says is cut off and refused, and the words with it are answered", async ({
    chat,
    site,
  }) => {
    chat.model.script = echo;
    await chat.start({ defaults: { max_media_size: 1024 } });
    const fields = chat.platform.attachment(document("big.txt", "x".repeat(2000)));
    chat.platform.say(1, undefined, { caption: "Sum it up", document: { ...fields.document, file_size: undefined } });
    await chat.sees(
      chat.dm,
      "⚠️ I could not take big.txt: it is too large, and the limit here is 1 KiB.",
      containing("Re: Sum it up\n\n[The file"),
    );
    expect(readdirSync(site.workspace)).toEqual([]);
  });

  test("a download that fails is tried again, and one that hangs can be stopped", async ({ chat, site }) => {
    await chat.start();
    chat.platform.fail("download", { status: 503 });
    await chat.sees(chat.say("", { files: [document("a.txt")] }).replies, "Hello.");
    expect(site.read("uploads/a.txt")).toBe("text");
    chat.platform.fail("download", { hang: true });
    chat.say("", { files: [document("b.txt")] });
    await eventually(() => expect(chat.platform.callsOf("download")).toHaveLength(3));
    chat.say("/stop");
    await chat.sees(chat.dm, "Hello.", "Stopped.");
    await chat.answered(chat.say("Hi").replies, "Hello.");
  });

  test("a voice note with no model for it says which key to set", async ({ chat }) => {
    await chat.start({ voice: { model_name: "gemini/any" } });
    await chat.sees(
      chat.say("", { files: [VOICE] }).replies,
      containing("The operator can set one as voice.model_name"),
    );
    expect(chat.gateway.stdout).toContain("voice.model_name is ignored.");
    expect(chat.model.requests).toEqual([]);
  });

  test("a transcription is echoed on request, and one that fails gives the provider's cause", async ({ chat }) => {
    await chat.start({ models: ["ears"], voice: { model_name: "ears", echo_transcription: true } });
    await chat.sees(chat.say("", { files: [VOICE] }).replies, "🎙 I heard:\n\nWhat time is it?", "Hello.");
    chat.model.transcription = { status: 401, body: { error: { message: `Bad key ${API_KEY}` } } };
    await chat.answered(
      chat.say("", { files: [VOICE] }).replies,
      "⚠️ I could not take voice.ogg.\n\nHTTP 401: Bad key [FILTERED]",
    );
  });
});

describe.concurrent("what goes out during a turn", () => {
  test("a message stands between the calls around it, and does not swallow the answer", async ({ chat }) => {
    chat.model.script = rounds(calls("message", { content: "**Halfway.**" }), LIST, says("Done."));
    await chat.start({ channel: { rate_limit: { per_chat: 2 } } }, ["-d"]);
    for (let used = 0; used < 3; used++) await chat.command("context");
    chat.say("Go");
    await chat.answered(chat.dm, "Done.");
    await chat.settled();
    expect(chat.platform.read(chat.dm).slice(3)).toEqual([
      containing("✓ message"),
      "Halfway.",
      containing("✓ list_dir"),
      "Done.",
    ]);
    expect(chat.gateway.stdout).toMatch(/\[DEBUG\] agent: Sent tool result to user \{tool=message, content_len=12/);
  });

  test("a turn that ends with a file and no text is complete, and the file is as it was when sent", async ({
    chat,
    site,
  }) => {
    site.write("a.txt", "first");
    chat.model.script = rounds(calls("send_file", { path: "a.txt" }), says(""));
    const held = latch();
    await chat.start();
    chat.platform.fail("sendMessage", held);
    chat.say("Send it");
    await eventually(() => expect(chat.statuses).toEqual(["completed"]));
    site.write("a.txt", "second");
    held.open();
    await chat.settled();
    const [progress, { file }] = await chat.sees(chat.dm, containing("✓ send_file"), "[file a.txt]");
    expect([progress.buttons, String(file.bytes), chat.model.requests.length]).toEqual([[], "first", 2]);
    expect(site.query("SELECT 1 FROM chunks WHERE kind = 'bytes'")).toEqual([]);
  });

  test("send_file refuses what is too large, empty, outside or secret, and says why", async ({ chat, site }) => {
    for (const [name, content] of [
      ["big", "x".repeat(2000)],
      ["empty", ""],
      [".env", `KEY=${API_KEY}`],
    ])
      site.write(name, content);
    chat.model.script = rounds(
      { calls: ["big", "empty", site.configPath, ".env"].map((path) => ["send_file", { path }]) },
      says("No."),
    );
    await chat.start({ defaults: { max_media_size: 1024 }, feedback: { enabled: false } });
    await chat.sees(chat.say("Go").replies, "No.");
    expect(chat.model.results).toEqual([
      "Error: big is 2 KiB, and this chat takes files up to 1 KiB.",
      containing("is empty"),
      containing("outside the workspace"),
      containing("holds one of the gateway's secrets"),
    ]);
  });

  test.for([
    [false, 1, "reaches only this chat"],
    [true, GUEST, "reaches only this chat"],
    [true, 1, "queued for telegram 2"],
  ])(
    "message to another chat, with allow_other_chats %s, from %i: %s",
    async ([allow_other_chats, from, result], { chat }) => {
      const other = chat.platform.direct(2);
      chat.model.script = rounds(calls("message", { content: "Psst", chat_id: 2 }), says("Done."));
      await chat.start({ open: true, tools: { message: { allow_other_chats } } });
      await chat.answered(chat.say("Go", { place: chat.platform.direct(from), from }).replies, "Done.");
      await chat.settled();
      expect(chat.model.results).toEqual([containing(result)]);
      expect(chat.platform.read(other)).toEqual(result.startsWith("queued") ? ["Psst"] : []);
    },
  );
});
