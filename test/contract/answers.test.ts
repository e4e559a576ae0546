import { expect } from "vitest";
import { onEveryPlatform } from "../support/contract.ts";
import { containing } from "../support/harness.ts";
import { eventually } from "../support/http.ts";
import { calls, echo, rounds, says, wordsOf } from "../support/model.ts";

const questions = ({ model }) => model.lastMessages.filter(({ role }) => role === "user").map(wordsOf);
const numbered = (count, line) => Array.from({ length: count }, (_, index) => line(index));

onEveryPlatform((test) => {
  test("Markdown becomes the platform's own markup", async ({ chat }) => {
    const markdown =
      "# Plan\n\nRun `a_b*c` and see [the docs](https://example.com/a_b).\n\n- one\n- two\n\n> quoted\n\n| a | b |\n|---|---|\n| 1 | 22 |";
    chat.model.script = () => says(markdown);
    await chat.start();
    chat.say("Go");
    const [answer] = await chat.sees(
      chat.dm,
      "Plan\n\nRun a_b*c and see the docs.\n\n• one\n• two\n\nquoted\n\na  b\n-  --\n1  22",
    );
    expect(answer).toMatchObject({
      bold: ["Plan"],
      code: ["a_b*c", "a  b\n-  --\n1  22"],
      links: ["https://example.com/a_b"],
      unfurls: false,
    });
  });

  test("what looks like a mention or markup stays text, both ways", async ({ chat }) => {
    const text = "@everyone @here @someone <@&123> <@456> <!channel> <b>x</b> a < b & c 2*3*4 snake_case ||x|| ~y~";
    chat.model.script = () => says(text);
    await chat.start();
    chat.say("is a < b && c > d?");
    const [answer] = await chat.sees(chat.dm, text);
    expect(answer).toMatchObject({ pings: [], bold: [] });
    expect(questions(chat)).toEqual(["is a < b && c > d?"]);
  });

  test("a long answer arrives whole, in order and in its thread, with its code block reopened", async ({ chat }) => {
    const prose = numbered(200, (index) => `Line ${index}: a_b * <c> & 漢字`);
    const code = numbered(600, (index) => `call(${index}); // *x*`);
    chat.model.script = () => says(`${prose.join("\n")}\n\n\`\`\`js\n${code.join("\n")}\n\`\`\``);
    await chat.start();
    const { replies } = chat.say("Go", { place: chat.platform.thread(chat.group, 1), mention: true });
    await chat.answered(replies, containing("call(599)"));

    const parts = chat.platform.shown(replies);
    expect(parts.length).toBeGreaterThan(3);
    expect(parts.flatMap(({ text }) => text.split("\n")).filter(Boolean)).toEqual([...prose, ...code]);
    expect(parts.flatMap((part) => part.code).join("\n")).toBe(code.join("\n"));
    expect(chat.platform.shown(chat.group)).toEqual([]);
  });

  test("a part whose markup is refused is sent again as plain text, and only that part", async ({ chat }) => {
    const filler = "word ".repeat(Math.floor(chat.platform.limit * 0.15));
    chat.model.script = () => says(["**One**", "**Two**", "**Three**"].map((head) => `${head} ${filler}`).join("\n\n"));
    await chat.start();
    chat.platform.plant("send", { badMarkup: true }, { when: ({ body }) => body.includes("Two") });
    chat.say("Go");
    const parts = await chat.sees(chat.dm, containing("One"), containing("Two"), containing("Three"));
    expect(parts.map(({ bold }) => bold)).toEqual([["One"], [], ["Three"]]);
  });

  test("an answer that is rate limited waits as long as it is told, and is delivered once", async ({ chat }) => {
    chat.model.script = echo;
    await chat.start();
    chat.platform.plant("send", { retryAfter: 2 }, { when: ({ body }) => body.includes("Re: slow") });
    chat.say("slow");
    await eventually(() => expect(chat.platform.requestsOf("send")).toHaveLength(1));
    const other = chat.platform.direct(2);
    chat.say("quick", { place: other, from: 2 });
    await chat.sees(other, "Re: quick");
    await chat.sees(chat.dm, "Re: slow");
    const [refused, sent] = chat.platform.requestsOf("send").filter(({ body }) => body.includes("Re: slow"));
    expect(sent.at - refused.at).toBeGreaterThanOrEqual(1990);
  });

  test("a send whose reply is lost gives one message, or a second that is marked", async ({ chat }) => {
    await chat.start();
    chat.platform.plant("send", { loseReply: true });
    chat.say("Hi");
    await eventually(() => expect(chat.platform.requestsOf("send")).toHaveLength(2));
    await chat.settled();
    await chat.sees(chat.dm, "Hello.", ...(chat.type === "discord" ? [] : ["↻ Possible repeat\nHello."]));
  });

  test("each thread has its own progress and answer, and a group's question is quoted or threaded", async ({
    chat,
  }) => {
    chat.model.script = (body) =>
      body.messages.at(-1).role === "tool"
        ? says(`Re: ${wordsOf(body.messages.at(-3))}`)
        : calls("list_dir", { path: "." });
    await chat.start({ session: { dimensions: ["chat", "topic"] } });
    const threads = [1, 2].map((number) => chat.platform.thread(chat.group, number));
    for (const [index, place] of threads.entries()) chat.say(`in ${index}`, { place, mention: true });
    for (const [index, place] of threads.entries()) await chat.sees(place, containing("✓ list_dir"), `Re: in ${index}`);

    const { id, replies } = chat.say("at the top", { place: chat.group, mention: true });
    const [, answer] = await chat.sees(replies, containing("✓ list_dir"), "Re: at the top");
    expect(chat.type === "slack" ? replies.thread : answer.quote).toBe(id);
    expect(questions(chat)).toEqual(["at the top"]);
  });

  test("a reply in a direct chat gets its progress message and its answer where it was written", async ({ chat }) => {
    chat.model.script = rounds(calls("list_dir", { path: "." }), says("Done."));
    await chat.start();
    const [root] = await chat.sees(chat.say(chat.typed("start")).replies, containing("Hello."));
    const { replies } = chat.say("Go", { replyTo: root });
    await chat.answered(replies, "Done.");
    await eventually(() => expect(chat.platform.read(replies).at(-2)).toContain("✓ list_dir"));
    expect(replies.thread).toBe(chat.type === "slack" ? root.id : undefined);
  });

  test("with mention_only, a mention, a reply to the bot and a command are answered, and chatter is not", async ({
    chat,
  }) => {
    chat.model.script = echo;
    await chat.start({ channel: { group_trigger: { mention_only: true, prefixes: ["ai "] } } });
    const place = chat.group;
    chat.say("chatter", { place });
    chat.say("ai chatter", { place });
    const asked = chat.say("first", { place, mention: true });
    const [answer] = await chat.sees(asked.replies, "Re: first");
    const { replies } = chat.say("second", { place, from: 2, replyTo: answer });
    await chat.sees(replies, "Re: first", "Re: second");
    const stop = chat.say(chat.typed("stop"), { place });
    await chat.answered(stop.replies, "Nothing is running here.");
    chat.say("chatter under a command", { place: stop.replies });
    if (chat.type !== "slack") chat.say("!stop the music", { place });
    await chat.answered(chat.say("third", { place, mention: true }).replies, "Re: third");
    expect(questions(chat)).toEqual(["first", "second", "third"]);
    expect(chat.site.query("SELECT 1 FROM inbox")).toHaveLength(4);
  });

  test("a prefix triggers in a group and is stripped, and a direct chat needs none", async ({ chat }) => {
    chat.model.script = echo;
    await chat.start({ channel: { group_trigger: { prefixes: ["ai "] } } });
    chat.say("aim high", { place: chat.group });
    await chat.sees(chat.say("ai what now", { place: chat.group }).replies, "Re: what now");
    expect(questions(chat)).toEqual(["what now"]);
    await chat.sees(chat.say("plain").replies, "Re: plain");
  });

  test("a document goes into the workspace, a photo to the model, and send_file comes back in the thread", async ({
    chat,
    site,
  }) => {
    const photo = Buffer.from([255, 216, 255, 0, 1, 2]);
    chat.model.script = rounds(
      calls("send_file", { path: "uploads/my_notes.txt", filename: "copy.txt" }),
      says("Here it is."),
    );
    await chat.start({ feedback: { enabled: false } });
    const files = [
      { kind: "file", name: "my notes.txt", mime: "text/plain", bytes: Buffer.from("café") },
      { kind: "image", name: "photo.jpg", mime: "image/jpeg", bytes: photo },
    ];
    const { replies } = chat.say("Send it back", { place: chat.platform.thread(chat.group, 1), mention: true, files });
    const [{ file }] = await chat.sees(replies, "[file copy.txt]", "Here it is.");

    expect(Buffer.from(file.bytes).toString()).toBe("café");
    expect(site.read("uploads/my_notes.txt")).toBe("café");
    expect(questions(chat)).toEqual([
      "Send it back\n\n[File: 5 bytes, saved as uploads/my_notes.txt]\n\n[Picture: 6 bytes, saved as uploads/photo.jpg]",
    ]);
    expect(chat.model.lastMessages[1].content[1].image_url.url).toBe(
      `data:image/jpeg;base64,${photo.toString("base64")}`,
    );
  });

  test("a voice note is transcribed, and a file over the limit is refused with no model call", async ({ chat }) => {
    chat.model.script = echo;
    await chat.start({ models: ["ears"], voice: { model_name: "ears" }, defaults: { max_media_size: 1024 } });
    chat.say("", { files: [{ kind: "file", name: "big.bin", mime: "application/zip", bytes: Buffer.alloc(1025) }] });
    const refusal = "⚠️ I could not take big.bin: it is 1.1 KiB, and the limit here is 1 KiB.";
    await chat.sees(chat.dm, refusal);
    chat.say("", { files: [{ kind: "voice", name: "voice.ogg", mime: "audio/ogg", bytes: Buffer.from("OggS") }] });
    await chat.sees(chat.dm, refusal, "Re: [Voice note, transcribed]\nWhat time is it?");
    expect(chat.model.recordings).toEqual([{ model: "ears", name: "voice.ogg", bytes: Buffer.from("OggS") }]);
    expect(chat.model.requests).toHaveLength(1);
  });
});
