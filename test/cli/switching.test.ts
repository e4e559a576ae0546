import { hash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { jobOf } from "../../src/workspace/picoclaw/jobs.ts";
import { asked, obedient, order, questionsOf, systemOf } from "../support/agents.ts";
import { test } from "../support/contract.ts";
import { containing, writeTo } from "../support/harness.ts";
import { eventually } from "../support/http.ts";
import { API_KEY } from "../support/model.ts";

const keyOf = (chat) => `sk_v1_${hash("sha256", `v=1|agent=main|channel=telegram|account=default|chat=${chat}`)}`;
const user = (content) => ({ role: "user", content, created_at: "2026-05-04T09:10:00.120394551+02:00" });
const reply = (content) => ({ role: "assistant", content });
const calling = (...ids) => ({
  ...reply(""),
  tool_calls: ids.map((id) => ({ id, type: "function", function: { name: "list_dir", arguments: "{}" } })),
});
const result = (tool_call_id, content) => ({ role: "tool", tool_call_id, content });

function writeSession(site, chat, lines, meta, saved = (text) => text) {
  const key = keyOf(chat);
  site.write(
    `sessions/${key}.jsonl`,
    saved(`${lines.map((line) => (line.role ? JSON.stringify(line) : line)).join("\n")}\n`),
  );
  site.write(
    `sessions/${key}.meta.json`,
    saved(JSON.stringify({ key, scope: { channel: "telegram", values: { chat } }, ...meta }, null, 2)),
  );
}

const filesOf = ({ workspace }) =>
  readdirSync(workspace, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => [name, readFileSync(join(parentPath, name), "utf8")]);

describe.concurrent("switching over from PicoClaw", () => {
  test.for([
    ["clean", undefined],
    ["with a byte-order mark and CRLF", (text) => `\uFEFF${text.replaceAll("\n", "\r\n")}`],
  ])("a session (%s) goes on where it was, is taken once, and stays on disk", async ([, saved], { chat, site }) => {
    const lines = [
      user("Summarised"),
      "{damaged",
      "",
      user(`Café? ${API_KEY}`),
      calling("a"),
      result("a", "FILE: tea.md"),
      reply("Tea."),
      "{cut",
    ];
    writeSession(site, "direct:1", lines, { skip: 2, summary: "They like tea." }, saved);
    const before = filesOf(site);
    const gateway = await chat.start();
    expect(gateway.stdout).toMatch(/Took over 1 session and 0 jobs[\s\S]*passed over 1 damaged line/);
    await gateway.kill();
    expect((await site.run(["import"])).stdout).toContain("There is nothing new");
    await chat.restart();

    chat.say("And now?");
    await chat.sees(chat.dm, "Hello.");
    const [body] = asked(chat.model);
    expect([questionsOf(body), chat.model.results]).toEqual([["Café? [FILTERED]", "And now?"], ["FILE: tea.md"]]);
    expect(systemOf(body)).toContain("They like tea.");
    expect(filesOf(site)).toEqual(before);
  });

  test("a result without a call is left out, and calls without results count as interrupted", async ({
    chat,
    site,
  }) => {
    const lines = [
      result("gone", "Stray"),
      reply("So."),
      user("Go"),
      calling("a", "b", "c"),
      result("b", "Fine"),
      user("Again"),
      calling("a"),
      result("a", "Reused id"),
    ];
    writeSession(site, "direct:1", lines);
    await chat.start();
    chat.say("Hi");
    await chat.sees(chat.dm, "Hello.");
    expect(chat.model.results).toEqual([containing("Interrupted"), "Fine", containing("Interrupted"), "Reused id"]);
  });

  test("a session in the older form is found under its older key, by its own chat alone", async ({ chat, site }) => {
    const session = (key, text) =>
      site.write(
        `sessions/${key.replaceAll(":", "_")}.json`,
        JSON.stringify({ key, messages: [user(text), reply("Yes.")] }),
      );
    session("agent:main:telegram:direct:1", "Mine");
    session("agent:main:main", "Everyone's");
    await chat.start();
    chat.say("Two", { place: chat.platform.direct(2), from: 2 });
    await chat.sees(chat.platform.direct(2), "Hello.");
    chat.say("One");
    await chat.sees(chat.dm, "Hello.");
    expect(asked(chat.model).map(questionsOf)).toEqual([["Two"], ["Mine", "One"]]);
  });

  test("a group that anyone could write in counts as having guests' words", async ({ chat, site }) => {
    writeSession(site, `group:${chat.group.chat}`, [user("From anyone"), reply("Yes.")]);
    chat.model.script = obedient;
    await chat.start({ open: true });
    chat.say(order("list_dir", { path: "." }), { place: chat.group });
    await chat.request(chat.group, "A guest has written");
  });

  test("turns that PicoClaw adds after a trial, and a session that is mended later, still arrive", async ({
    chat,
    site,
  }) => {
    writeSession(site, "direct:1", [user("Early"), reply("Yes.")]);
    site.write("sessions/telegram_2.json", "{");
    await site.configure().run(["agent", "-m", "A trial"]);
    writeSession(site, "direct:1", [user("Early"), reply("Yes."), user("Late"), reply("Yes.")]);
    await chat.start();
    const other = { place: chat.platform.direct(2), from: 2 };
    chat.say("One");
    await chat.sees(chat.dm, "Hello.");
    chat.say("Two", other);
    await chat.sees(other.place, "Hello.");

    site.write(
      "sessions/telegram_2.json",
      JSON.stringify({ key: "telegram:2", summary: "Notes.", messages: [user("Mended"), reply("Yes.")] }),
    );
    expect((await site.run(["import"])).stdout).toContain("Took over 1 session");
    chat.say("Three", other);
    await chat.sees(other.place, "Hello.", "Hello.");
    expect(asked(chat.model).slice(1).map(questionsOf)).toEqual([
      ["Early", "Late", "One"],
      ["Two"],
      ["Mended", "Two", "Three"],
    ]);
    expect(systemOf(asked(chat.model).at(-1))).toContain("Notes.");
    expect((await site.run(["import"])).stdout).toContain("There is nothing new");
  });

  test.for([
    [[1], "99", undefined],
    [[], "99", undefined],
    [[1, "*"], "99", { id: "telegram:99", trust: "guest" }],
    [[1, "*"], "1", { id: "telegram:1", trust: "member" }],
    [[], "-5", { id: "unknown", trust: "guest" }],
    [[1], "-5", { id: "operator", trust: "member" }],
  ])("with allow_from %j, a job for the chat %s runs as %j", async ([allow_from, to, principal], { chat, site }) => {
    const job = {
      id: "a",
      enabled: true,
      schedule: { kind: "at", atMs: Date.now() },
      payload: { message: "Hi", channel: "telegram", to },
    };
    site.write("cron/jobs.json", JSON.stringify({ jobs: [job] }));
    // The answer may be sent before the test is over.
    site.telegram.direct(to);
    await chat.start({ channel: { allow_from } });
    await eventually(() =>
      expect(site.query("SELECT 1 FROM jobs WHERE next_run_at IS NOT NULL OR last_status = 'running'")).toEqual([]),
    );
    expect(chat.events("run.started")[0]?.principal).toEqual(principal);
  });

  test.for([
    ["no", [], []],
    [
      "its own",
      ["real"],
      [
        { id: "real", enabled: 1 },
        { id: "planted", enabled: 0 },
      ],
    ],
  ])(
    "with %s jobs at the terminal's first use, one written since does not run",
    async ([, before, after], { chat, site }) => {
      const write = (ids) =>
        site.write(
          "cron/jobs.json",
          JSON.stringify({
            jobs: ids.map((id) => ({
              id,
              enabled: true,
              schedule: { kind: "every", everyMs: 3600_000 },
              payload: { command: "true" },
            })),
          }),
        );
      if (before.length > 0) write(before);
      await site.configure().run(["agent", "-m", "A trial"]);
      write([...before, "planted"]);
      await chat.start();
      expect(site.query("SELECT id, next_run_at IS NOT NULL AS enabled FROM jobs ORDER BY id DESC")).toEqual(after);
    },
  );

  test("a job that may be anyone's stops once the channel is closed", async ({ chat, site }) => {
    const job = {
      id: "a",
      enabled: true,
      schedule: { kind: "every", everyMs: 1000 },
      payload: { message: "Hi", channel: "telegram", to: "-5" },
    };
    site.write("cron/jobs.json", JSON.stringify({ jobs: [job] }));
    await site.configure({ channel: { allow_from: ["*"] } }).run(["import"]);
    await chat.start();
    await eventually(() =>
      expect(site.query("SELECT last_error FROM jobs")).toEqual([{ last_error: "unknown is not admitted as a guest" }]),
    );
    expect(chat.statuses).toEqual([]);
  });

  test("start-up and doctor name what is left behind, whatever the log level", async ({ chat, site }) => {
    site.write("sessions/broken.json", "{");
    site.write("AGENT.md", "---\ndescription: Helper: does things\n---\n");
    const gateway = await chat.start({ gateway: { log_level: "fatal" }, isolation: { enabled: true } });
    expect(gateway.stdout).toMatch(
      /ignored: isolation[\s\S]*broken.json cannot be taken over[\s\S]*Commands are not confined/,
    );
    expect(gateway.stdout).toContain("gets no tools");
    chat.say("Hi");
    await chat.sees(chat.dm, "Hello.");
    expect(gateway.stdout).toMatch(/Gateway started on \S+\n$/);
    expect((await site.run(["doctor"])).stdout).toMatch(/! workspace .*gets no tools[\s\S]*! workspace .*broken.json/);
  });

  test("jobs are taken over at the first start alone, and a file that is broken is named", async ({ chat, site }) => {
    const job = (id, schedule, more) => ({
      id,
      name: id,
      enabled: true,
      schedule,
      payload: { message: id, channel: "telegram", to: "1" },
      ...more,
    });
    const jobs = [
      job("due", { kind: "at", atMs: Date.now() - 60_000 }),
      job("stale", { kind: "at", atMs: 1000 }),
      job("yearly", { kind: "cron", expr: "0 9 1 1 *", tz: "Asia/Tokyo" }),
      job("off", { kind: "every", everyMs: "1000" }, { enabled: "false" }),
      job("wrong", { kind: "cron", expr: "soon" }),
    ];
    site.write("cron/jobs.json", JSON.stringify({ version: 1, jobs }));
    site.write("sessions/broken.json", "{");
    chat.model.script = obedient;
    const gateway = await chat.start();
    expect(gateway.stdout).toMatch(
      /0 sessions and 4 jobs[\s\S]*stale is more than a day overdue[\s\S]*broken.json cannot be taken over[\s\S]*Job 5 of .*"soon" is not a cron/,
    );
    await chat.sees(chat.dm, "Re: due");
    await gateway.kill("SIGTERM");

    site.write("cron/jobs.json", JSON.stringify({ jobs: [...jobs, job("planted", { kind: "every", everyMs: 1000 })] }));
    const listed = async () =>
      Object.fromEntries(
        JSON.parse((await site.run(["cron", "list", "--json"])).stdout).map(({ id, next }) => [id, next]),
      );
    expect(await listed()).toEqual({ stale: "disabled", yearly: containing("09:00:00 Asia/Tokyo"), off: "disabled" });
    expect(await site.run(["import"])).toMatchObject({ code: 1, stdout: containing("0 sessions and 1 job") });
  });
});

test("skills list and show", async ({ site }) => {
  site
    .configure()
    .write("skills/tea/SKILL.md", '---\n{"name": "tea", "description": "Brews thé"}\n---\nBoil \u001b[2Jwater.');
  writeTo(join(site.folder, "skills/plain/SKILL.md"), "# A plain one\n\nIts first\nparagraph.\n\nMore.");
  expect((await site.run(["skills", "list"])).stdout).toMatch(
    /^NAME.*\ntea +workspace +Brews thé\nplain +builtin +Its first paragraph.\n$/,
  );
  expect((await site.run(["skills", "show", "TEA"])).stdout).toContain("SKILL.md\n\nBoil \\u001b[2Jwater.");
  expect(await site.run(["skills", "show", "tee"])).toMatchObject({ code: 1, stderr: containing("Did you mean tea?") });
});

test.for([
  ["0/15 * * * *", "2027-01-01T00:15Z"],
  ["@5minutes", "2027-01-01T00:05Z"],
  ["@always", "2027-01-01T00:01Z"],
  ["0 9 1 1 * 2028", "2028-01-01T09:00Z"],
])("PicoClaw's expression %s next runs at %s", ([expr, next]) => {
  const entry = { id: "a", enabled: true, schedule: { kind: "cron", expr, tz: "UTC" }, payload: { message: "Hi" } };
  expect(jobOf(entry, "main", Date.parse("2027-01-01T00:00Z")).job.nextRunAt).toBe(Date.parse(next));
});

test("skills that share a heading are both kept, and a comment in code is no heading", async ({ site }) => {
  for (const name of ["a", "b"]) site.write(`skills/${name}/SKILL.md`, "# Overview\nText.");
  site.write("skills/c/SKILL.md", "Run this:\n```sh\n# install\n```");
  const { stdout } = await site.configure().run(["skills", "list", "--json"]);
  expect(JSON.parse(stdout).map(({ name }) => name)).toEqual(["Overview", "b", "c"]);
});
