import { execFileSync } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { asked, isSummary, obedient, order, questionsOf, systemOf, toolsOf } from "../support/agents.ts";
import { GUEST, test } from "../support/contract.ts";
import { containing, writeTo } from "../support/harness.ts";
import { eventually } from "../support/http.ts";
import { API_KEY, calls, latch, says } from "../support/model.ts";
import { storeOf } from "../support/stores.ts";

const lastOf = ({ model }) => asked(model, (body) => !isSummary(body)).at(-1);
const skill = (name, description, body) => `---\nname: ${name}\ndescription: ${description}\n---\n${body}`;

/** Resolves with the turn's last request. */
async function turn(chat, text, options) {
  chat.say(text, options);
  await eventually(() => expect(questionsOf(lastOf(chat)).at(-1)).toBe(text));
  await chat.settled();
  return lastOf(chat);
}

function dailyNote(daysAgo) {
  const day = new Date(Date.now() - daysAgo * 86_400_000).toISOString().slice(0, 10).replaceAll("-", "");
  return `memory/${day.slice(0, 6)}/${day}.md`;
}

describe.concurrent("the prompt", () => {
  test("is made of the workspace's files, each a part with a version, and follows edits", async ({ chat, site }) => {
    site.write("AGENT.md", "\uFEFF---\r\nname: Zoë\r\nskills: [haiku]\r\n---\r\nYou run the café.\r\n");
    site.write("AGENTS.md", "An older file.");
    site.write("SOUL.md", "Be kind.");
    site.write("USER.md", `The owner likes tea. ${API_KEY}`);
    site.write("memory/MEMORY.md", "The till code is blue.");
    site.write(dailyNote(1), "A delivery came.");
    site.write(dailyNote(4), "Long ago.");
    site.write("skills/haiku/SKILL.md", skill("haiku", "Poems <short>", "Count the syllables."));
    writeTo(join(site.home, "skills/haiku/SKILL.md"), skill("haiku", "Shadowed", ""));
    writeTo(join(site.home, "skills/stock/SKILL.md"), skill("stock", "Use when: shelves are empty", "Count the tins."));
    const gateway = await chat.start({ open: true }, ["-d", "-T"], { env: { TZ: "UTC" } });

    const prompt = systemOf(await turn(chat, "One"));
    expect(prompt).toMatch(
      /## AGENT.md\n\nYou run the café.\n[\s\S]*Be kind[\s\S]*likes tea. \[FILTERED\][\s\S]*Poems &lt;short>[\s\S]*Use when: shelves are empty[\s\S]*Count the syllables[\s\S]*till code[\s\S]*A delivery/,
    );
    expect(prompt).not.toMatch(/Zoë|older file|Long ago|Shadowed|Count the tins/);

    site.write("SOUL.md", "Be curt.");
    chat.model.script = obedient;
    expect(
      systemOf(await turn(chat, order("read_file", { path: join(site.home, "skills/stock/SKILL.md") }))),
    ).toContain("Be curt.");
    expect(chat.model.results).toEqual([containing("Count the tins.")]);
    const [first, second] = [...gateway.stdout.matchAll(/parts=\[(.*?)\]/g)].map(([, parts]) => parts.split(/[ ,]+/));
    expect(first.map((part) => part.split("@")[0])).toEqual([
      "identity",
      "workspace",
      "instructions",
      "soul",
      "user",
      "skills",
      "skill:haiku",
      "runtime",
      "memory",
    ]);
    expect(second.filter((part) => !first.includes(part))).toEqual([expect.stringMatching(/^soul@\w{8}$/)]);

    const guests = systemOf(await turn(chat, "Hi", { place: chat.platform.direct(GUEST), from: GUEST }));
    expect(guests).toMatch(/You run the café[\s\S]*Be curt[\s\S]*Count the syllables/);
    expect(guests).not.toMatch(/likes tea|till code|delivery|<skills>/);
  });

  test("falls back on AGENTS.md and IDENTITY.md, and names a file that it cannot use", async ({ chat, site }) => {
    site.write("AGENTS.md", "Old instructions.");
    site.write("IDENTITY.md", "Old identity.");
    site.write("USER.md", Buffer.from("café", "latin1"));
    writeTo(join(site.folder, "outside.txt"), "Not for the model.");
    symlinkSync(join(site.folder, "outside.txt"), join(site.workspace, "SOUL.md"));
    mkdirSync(join(site.workspace, "memory"));
    execFileSync("mkfifo", [join(site.workspace, "memory/MEMORY.md")]);
    const gateway = await chat.start();
    await turn(chat, "One");
    const prompt = systemOf(await turn(chat, "Two"));
    expect(prompt).toMatch(/Old instructions[\s\S]*Old identity/);
    expect(prompt).not.toContain("Not for the model");
    expect(gateway.stdout.match(/\w+\.md is left out.*/g)).toEqual([
      "SOUL.md is left out. Access denied: It is outside the workspace.",
      "USER.md is left out. It is not UTF-8 text.",
      "MEMORY.md is left out. It is not a regular file.",
    ]);
  });

  test("does not follow a link to the config, where the home is the workspace", async ({ chat, site }) => {
    mkdirSync(site.home);
    symlinkSync("config.json", join(site.home, "SOUL.md"));
    await chat.start({ defaults: { workspace: site.home } });
    expect(systemOf(await turn(chat, "Hi"))).toMatch(
      /## SOUL.md\n\n\(This file cannot be read.*private to the gateway/,
    );
  });

  test("AGENT.md chooses the model and limits the tools, to none if it does not parse", async ({ chat, site }) => {
    site.write("AGENT.md", "---\nmodel: other\ntools: [read_file, Exec, lst_dir]\n---\nHello");
    const gateway = await chat.start({ models: ["other"] });
    chat.model.script = obedient;
    const body = await turn(chat, order("list_dir", { path: "." }));
    expect([body.model, toolsOf(body)]).toEqual(["other", ["read_file", "exec"]]);
    expect(chat.model.results).toEqual([containing("it is not in the tools of AGENT.md")]);
    expect(gateway.stdout).toContain(
      "lst_dir, in the tools of AGENT.md, names nothing that is here. Did you mean list_dir?",
    );

    site.write("AGENT.md", "---\ntools: [read_file\n---\nHello");
    expect(toolsOf(await turn(chat, "Two"))).toEqual([]);
    expect(gateway.stdout).toMatch(
      /front matter of .*AGENT.md is not valid YAML at line \d, so the agent gets no tools/,
    );
  });
});

describe.concurrent("history", () => {
  test("a failed call is whole in its own turn, left out of later ones, and stays on record", async ({
    chat,
    site,
  }) => {
    chat.model.queue.push(
      {
        calls: [
          ["read_file", { path: "absent" }],
          ["list_dir", { path: "." }],
        ],
      },
      calls("nonsense", {}),
    );
    await chat.start();
    await turn(chat, "One");
    expect(chat.model.results).toEqual([containing("does not exist"), "(empty folder)", containing("not available")]);
    const { messages } = await turn(chat, "Two");
    expect(
      messages.map(({ role, tool_calls }) => tool_calls?.map((call) => call.function.name).join() ?? role),
    ).toEqual(["system", "user", "list_dir", "tool", "assistant", "user"]);
    expect(chat.events("tool.finished").map(({ outcome }) => outcome)).toEqual(["failed", "ok", "unknown_tool"]);
    expect(site.query("SELECT 1 FROM turns")).toHaveLength(2);
  });

  test("a long one is summarised beside the chat, summary upon summary, until /clear", async ({ chat }) => {
    const slow = latch();
    let count = 0;
    chat.model.script = (body) => (isSummary(body) ? says(`Summary ${++count}.`, slow) : obedient(body));
    await chat.start({ defaults: { summarize_message_threshold: 5 }, feedback: { enabled: false } });
    for (const text of ["One", "Two", "Three"]) chat.say(text);
    await eventually(() => expect(count).toBe(1));
    chat.say("Four");
    await chat.sees(chat.dm, "Re: One", "Re: Two", "Re: Three", "Re: Four");
    slow.open();
    await chat.settled();
    await chat.gateway.kill();
    await chat.restart();

    const fifth = await turn(chat, "Five");
    expect([systemOf(fifth), questionsOf(fifth)]).toEqual([
      expect.stringMatching(/CONTEXT_SUMMARY:.*\n\nSummary 1.$/),
      ["Two", "Three", "Four", "Five"],
    ]);
    const [, second] = asked(chat.model, isSummary);
    expect(second.tools).toBeUndefined();
    expect(questionsOf(second)).toEqual([expect.stringMatching(/Summary 1[\s\S]*"Two"[\s\S]*"Re: Three"}$/)]);
    expect(await chat.command("context")).toContain("a summary and 2 earlier turns");

    await chat.command("clear");
    const fresh = await turn(chat, "Six");
    expect([systemOf(fresh).includes("Summary"), questionsOf(fresh)]).toEqual([false, ["Six"]]);
    expect(chat.platform.read(chat.dm).join()).not.toContain("Summary ");
  });

  test("trace_retention_days deletes old runs with their text, and the conversation goes on", async ({
    chat,
    site,
  }) => {
    site.write("SOUL.md", "An old soul.");
    await chat.start({ debug: { trace_retention_days: 30 } });
    await turn(chat, "One");
    site.write("SOUL.md", "A new soul.");
    await turn(chat, "Two");
    await chat.gateway.kill("SIGTERM");
    site.query(`UPDATE runs SET ended_at = ended_at - ${31 * 86_400_000} WHERE number = 1`);
    const holding = (text) => site.query(`SELECT 1 FROM chunks WHERE instr(data, CAST('${text}' AS BLOB))`).length;
    const before = site.query("SELECT 1 FROM chunks").length;
    expect(holding("old soul")).toBeGreaterThan(0);

    await chat.restart();
    await eventually(() => expect(site.query("SELECT DISTINCT run FROM events")).toEqual([{ run: 2 }]));
    await eventually(() => expect(holding("old soul")).toBe(0));
    expect(site.query("SELECT 1 FROM chunks").length).toBeLessThan(before);
    const store = await storeOf(site);
    const [{ id }] = site.query("SELECT id FROM runs");
    expect(await store.journal.read(id).finally(store.close)).toMatchObject({ whole: true });
    expect(questionsOf(await turn(chat, "Three"))).toEqual(["One", "Two", "Three"]);
  });

  test("a summary that fails loses nothing, tells the chat nothing, and is not asked for at every turn", async ({
    chat,
  }) => {
    chat.model.script = (body) => (isSummary(body) ? { status: 400 } : obedient(body));
    await chat.start({ defaults: { summarize_message_threshold: 2 } });
    for (const text of ["1", "2", "3", "4"]) await turn(chat, text);
    await eventually(() => expect(chat.statuses).toContain("failed"));
    expect(questionsOf(await turn(chat, "5"))).toEqual(["1", "2", "3", "4", "5"]);
    expect(asked(chat.model, isSummary)).toHaveLength(1);
    await chat.sees(chat.dm, "Re: 1", "Re: 2", "Re: 3", "Re: 4", "Re: 5");
  });

  test("a summary that is cut off replaces nothing", async ({ chat }) => {
    chat.model.script = (body) => (isSummary(body) ? says("The us", { finish: "length" }) : obedient(body));
    await chat.start({ defaults: { summarize_message_threshold: 2 } });
    for (const text of ["1", "2", "3"]) await turn(chat, text);
    await eventually(() => expect(chat.statuses).toContain("failed"));
    expect(questionsOf(await turn(chat, "4"))).toEqual(["1", "2", "3", "4"]);
  });

  test("after an overflow, a summary takes in no more than did fit", async ({ chat, site }) => {
    await chat.start({ defaults: { summarize_message_threshold: 100 } });
    for (const letter of "abcdefgh") await turn(chat, letter.repeat(2000));
    const overflow = { status: 400, body: { error: { message: "prompt is too long" } } };
    chat.model.script = (body) => (questionsOf(body).join().length > 5000 ? overflow : says("Fits."));
    await turn(chat, "More");
    await eventually(() => expect(site.query("SELECT through FROM summaries")).toEqual([{ through: 2 }]));
  });

  test("a summary holds no tool's result, and a guest's words in it still count", async ({ chat, site }) => {
    site.write("private.txt", "The safe opens with 1234.");
    chat.model.script = (body) =>
      isSummary(body) ? says("Notes.") : body.messages.at(-1).role === "tool" ? says("Read.") : obedient(body);
    await chat.start({ open: true, defaults: { summarize_message_threshold: 2 } });
    const place = chat.group;
    const reading = order("read_file", { path: "private.txt" });
    await turn(chat, reading, { place });
    await turn(chat, "I am a guest", { place, from: GUEST });
    for (const text of ["1", "2", "3"]) await turn(chat, text, { place });
    await eventually(() =>
      expect(site.query("SELECT guests FROM summaries")).toEqual([{ guests: `["telegram:${GUEST}"]` }]),
    );
    expect(JSON.stringify(asked(chat.model, isSummary))).not.toContain("1234");

    chat.say(reading, { place });
    await chat.request(place, "A guest has written");
    expect(questionsOf(lastOf(chat))).not.toContain("I am a guest");
  });
});
