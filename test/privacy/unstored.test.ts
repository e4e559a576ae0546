import { hash } from "node:crypto";
import { join } from "node:path";
import { describe, expect } from "vitest";
import { asked, isSummary, obedient, order, questionsOf } from "../support/agents.ts";
import { filesWith, placesOf, turn, UNSTORED } from "../support/canary.ts";
import { GUEST, test } from "../support/contract.ts";
import { clientOf, forked, runOf } from "../support/debug.ts";
import { containing, writeTo } from "../support/harness.ts";
import { eventually } from "../support/http.ts";
import { Planted } from "../support/mcp.ts";
import { calls, echo, picturesOf, rounds, says } from "../support/model.ts";
import { PICO_TOKEN, PicoClient } from "../support/pico.ts";

const file = (name, content, kind = "file", mime = "text/plain") => ({ kind, name, mime, bytes: Buffer.from(content) });
const LOST = "⚠️ I was interrupted, and the text of your message is no longer stored. Please send it again.";

const WAYS =
  "message prompt thought argument result invented answer fault task label job upload filename picture heard mcp command".split(
    " ",
  );

const PROMPT_HASH = hash("sha256", "## AGENT.md\n\ncanary-prompt").slice(0, 8);

/** Sends a canary of its own down each way that text can take. */
async function everyWay(chat, site, options) {
  const { model } = chat;
  // Outside the home, or the file itself would be found.
  const instructions = join(site.folder, "workspace", "AGENT.md");
  writeTo(instructions, "canary-prompt");
  const servers = { p: new Planted(site.folder).entry };
  await chat.start(
    {
      defaults: { workspace: join(site.folder, "workspace"), summarize_message_threshold: 6 },
      tools: { mcp: { enabled: true, connect_wait_seconds: 60, max_inline_text_chars: 50, servers } },
      voice: { model_name: "test" },
    },
    ["-d", "-T"],
    options,
  );
  model.script = (body) => (isSummary(body) ? says("canary-summary") : obedient(body));
  model.queue.push(
    calls(
      "exec",
      { command: "echo canary-argument >/dev/null; echo canary-res''ult; exit 1" },
      { thought: "canary-thought" },
    ),
    calls("canary-invented", {}),
    calls("mcp_p_reply", { content: [{ type: "text", text: "canary-mcp ".repeat(20) }] }),
    says("canary-answer"),
  );
  await turn(chat, "canary-message");
  await chat.answered(chat.dm, "canary-answer");
  await turn(chat, order("subagent", { task: "canary-task", label: "canary-label" }));
  await turn(chat, order("spawn", { task: "canary-task" }));
  await turn(chat, order("cron", { action: "add", message: "canary-job", every_seconds: 3600 }));
  model.transcription.body.text = "canary-heard";
  await turn(chat, "A text", { files: [file("canary-filename.txt", "canary-upload")] });
  await turn(chat, "A picture", { files: [file("photo.jpg", "canary-picture", "image", "image/jpeg")] });
  await turn(chat, "", { files: [file("voice.ogg", "OggS", "voice", "audio/ogg")] });
  model.queue.push({ status: 400, body: { error: { message: "canary-fault" } } });
  await turn(chat, "Fail");
  await chat.command("help canary-command");
  await chat.settled();
  expect(asked(model, isSummary).length).toBeGreaterThan(0);
}

describe.concurrent("with bodies off", () => {
  const found = (site) =>
    [...WAYS, "summary"].filter((way) => {
      // What the gateway itself saves in the workspace counts, although this one is not in the home.
      const saved = filesWith(join(site.folder, "workspace"), `canary-${way}`).filter((name) => name !== "AGENT.md");
      return placesOf(site, `canary-${way}`).length + saved.length > 0;
    });

  test("no text is in any file or in the log, while the gateway runs or after", async ({ chat, site }) => {
    await everyWay(chat, site, UNSTORED);
    expect(found(site)).toEqual([]);
    expect(site.query("SELECT 1 FROM chunks")).toEqual([]);
    expect(placesOf(site, PROMPT_HASH)).toEqual([]);
    await chat.gateway.kill("SIGTERM");
    expect(placesOf(site, "canary")).toEqual([]);
    expect(chat.gateway.stdout + chat.gateway.stderr).not.toContain("canary");
    expect(chat.gateway.stdout).toContain("Tool call: exec([not logged])");
  });

  test("the same search finds every canary with bodies on", async ({ chat, site }) => {
    await everyWay(chat, site);
    expect(found(site)).toEqual([...WAYS, "summary"]);
    expect(placesOf(site, PROMPT_HASH)).not.toEqual([]);
  });

  test("a platform's refusal is not stored, as it may quote the answer", async ({ chat, site }) => {
    await chat.start({}, [], UNSTORED);
    chat.platform.plant("send", { status: 403 });
    await turn(chat, "Hi");
    expect(site.query("SELECT status, error FROM outbox")).toEqual([
      { status: "failed", error: "It could not be sent. The log has the reason." },
    ]);
  });

  test("the same text gets another reference each time", async ({ chat, site }) => {
    await chat.start({}, [], UNSTORED);
    for (const text of ["Yes", "Yes"]) await turn(chat, text);
    const refs = site.query("SELECT body FROM inbox UNION ALL SELECT body FROM outbox").map(({ body }) => body);
    expect(new Set(refs).size).toBe(4);
  });

  test("the API and /why have the skeleton, and replay says why it cannot run", async ({ chat, site }) => {
    chat.model.script = rounds(calls("list_dir", { path: "." }), calls("made_up", {}), says("Done."));
    await chat.start({ model: { price: { input: 1, output: 2 } } }, [], UNSTORED);
    await turn(chat, "Look");
    const client = clientOf(site);
    const [run] = (await client.listRuns()).runs;
    expect(run).toMatchObject({
      ...{ status: "completed", model: "test", inputTokens: 300, outputTokens: 30, latencyMs: expect.any(Number) },
      ...{ costUsd: expect.closeTo(0.00036, 8), hasBodies: false, question: null, answer: null },
    });
    const { trace } = await client.getTrace(run.runId);
    expect(trace.attempts.map(({ requestBytes }) => requestBytes)).toEqual(
      chat.model.requests.map(({ raw }) => Buffer.byteLength(raw)),
    );
    expect(trace.calls).toMatchObject([
      {
        name: "list_dir",
        outcome: "ok",
        arguments: null,
        argumentsBytes: 12,
        result: null,
        resultBytes: expect.any(Number),
      },
      { name: "(unknown)", outcome: "unknown_tool" },
    ]);
    expect(await chat.command("why")).toMatch(/was answered.*300 in.*✓ list_dir.*✗ \(unknown\)/s);
    await expect(forked(client, run, "before_model_call")).rejects.toThrow(
      /A replay needs stored text.*PERSIST_PROMPT_BODIES/,
    );
    await expect(client.importTrajectory("{}")).rejects.toThrow("An import needs stored text");

    await chat.gateway.kill("SIGTERM");
    await chat.restart();
    await expect(forked(client, run, "before_model_call")).rejects.toThrow("it ran with PERSIST_PROMPT_BODIES=false");
  });

  test("history lasts until a restart, older text stays, and switching back on stores again", async ({
    chat,
    site,
  }) => {
    const restart = async (options) => {
      await chat.gateway.kill("SIGTERM");
      return (await chat.restart([], options)).stdout;
    };
    chat.model.script = echo;
    await chat.start();
    await turn(chat, "Stored");
    expect(await restart(UNSTORED)).toContain("the store still has text from before");
    await turn(chat, "Held");
    // Past the moment at which memory lets go of the run.
    await new Promise((resolve) => setTimeout(resolve, 1500));
    expect(questionsOf(await turn(chat, "Held too"))).toEqual(["Stored", "Held", "Held too"]);
    const retained = { env: { ...UNSTORED.env, PICOCLAW_DEBUG_TRACE_RETENTION_DAYS: "30" } };
    expect(await restart(retained)).not.toContain("text from before");
    expect(questionsOf(await turn(chat, "Later"))).toEqual(["Stored", "Later"]);
    await restart();
    await turn(chat, "On again");
    await restart();
    expect(questionsOf(await turn(chat, "Last"))).toEqual(["Stored", "On again", "Last"]);
    const client = clientOf(site);
    expect(await forked(client, await runOf(client, "On again"), "before_model_call")).toMatchObject({
      answer: "Re: On again",
    });
  });

  test("a call can wait for approval, and a file for its delivery", async ({ chat, site }) => {
    site.write("a.txt", "Alpha");
    chat.model.script = rounds(
      calls("exec", { command: "echo ran" }),
      calls("send_file", { path: "a.txt" }),
      says("Done."),
    );
    const gateway = await chat.start({ tools: { approval: "everyone" } }, [], UNSTORED);
    chat.say("Go");
    await chat.request(chat.dm, "echo ran");
    await new Promise((resolve) => setTimeout(resolve, 1500));
    chat.platform.plant("send", { retryAfter: 2 }, { when: ({ body }) => body.includes("a.txt") });
    await chat.press(chat.dm, "Approve");
    await chat.answered(chat.dm, "Done.");
    expect(chat.platform.read(chat.dm)).toEqual(
      expect.arrayContaining([expect.stringMatching(/echo ran.*Approved/s), "[file a.txt]"]),
    );
    expect(gateway.stdout).not.toContain("text from before");
  });

  test("a turn that a crash cuts gets a notice, and so does the message behind it", async ({ chat, site }) => {
    chat.model.script = rounds(calls("exec", { command: site.blockingCommand }));
    await chat.start({}, [], UNSTORED);
    chat.say("First", { place: chat.group });
    await chat.withButton(chat.group, "Stop");
    await eventually(() => site.read("started"));
    chat.say("Second", { place: chat.group, from: 2 });
    await eventually(() =>
      expect(site.query("SELECT 1 FROM inbox UNION ALL SELECT 1 FROM progress_messages")).toHaveLength(3),
    );
    await chat.gateway.kill();
    site.release();
    await chat.restart([], UNSTORED);
    await chat.sees(chat.group, `${LOST} I had already started exec.`, LOST);
    await chat.settled();
    expect(chat.model.requests).toHaveLength(1);
  });

  test("an answer that a crash kept from its chat gets a notice", async ({ chat }) => {
    await chat.start({}, [], UNSTORED);
    const lift = chat.platform.plant("send", { status: 502 }, { times: 99 });
    chat.say("Hi");
    await eventually(() => expect(chat.platform.requestsOf("send")).not.toEqual([]));
    await chat.gateway.kill();
    lift();
    await chat.restart([], UNSTORED);
    await chat.sees(chat.dm, containing("My answer was lost in a restart"));
  });

  test("a job runs from memory, and after a restart says once that it is gone", async ({ chat, site }) => {
    chat.model.script = obedient;
    await chat.start({ feedback: { enabled: false } }, [], UNSTORED);
    const { tools } = await turn(chat, order("cron", { action: "add", message: "Water", every_seconds: 3600 }));
    expect(JSON.stringify(tools)).toContain("A job lasts only until the gateway restarts");
    const [{ id }] = site.query("SELECT id FROM jobs");
    for (const verb of ["disable", "enable"]) expect((await site.run(["cron", verb, id])).code).toBe(0);
    const due = () => site.query(`UPDATE jobs SET next_run_at = ${Date.now()}`);
    due();
    await chat.answered(chat.dm, "Re: Water");
    await chat.gateway.kill("SIGTERM");
    due();
    await chat.restart([], UNSTORED);
    await chat.answered(
      chat.dm,
      `⚠️ The job ${id} was due, but its text is no longer stored. If you still need it, set it up again.`,
    );
    expect(site.query("SELECT next_run_at FROM jobs")).toEqual([{ next_run_at: null }]);
  });

  test("the operator's own job is stored, and stays so when a chat enables it", async ({ chat, site }) => {
    chat.model.script = obedient;
    await chat.start({}, [], UNSTORED);
    await site.run(["cron", "add", "--name", "n", "--message", "Report", "--every", "3600"], UNSTORED);
    const [{ id }] = site.query("SELECT id FROM jobs");
    await turn(chat, order("cron", { action: "enable", job_id: id }));
    expect(site.query("SELECT definition FROM jobs")).toEqual([{ definition: containing('"text":"Report"') }]);
  });

  test("pictures and text files reach the model unsaved, and another file is refused", async ({ chat }) => {
    await chat.start({ open: true }, [], UNSTORED);
    const shown = await turn(chat, "See", { files: [file("p.jpg", "pixels", "image", "image/jpeg")] });
    expect(picturesOf(shown)).toEqual([["image/jpeg", Buffer.from("pixels")]]);
    const read = await turn(chat, "Read", {
      files: [file("a.csv", "\uFEFFa,b")],
      from: GUEST,
      place: chat.platform.direct(GUEST),
    });
    expect(questionsOf(read).at(-1)).toContain('[File "a.csv", not saved. This is all of it:]\n```\na,b\n```');
    chat.say("", { files: [file("a.pdf", [0xff, 0xfe, 0x80])] });
    await chat.answered(chat.dm, containing("I could not take a.pdf: no files are stored here"));
  });

  test("a pico client downloads its file from memory", async ({ site }) => {
    site.write("a.txt", "Alpha");
    site.model.script = rounds(calls("send_file", { path: "a.txt", filename: "canary.txt" }), says("Sent."));
    site.configure({ channel_list: { pico: { enabled: true, type: "pico", settings: { token: PICO_TOKEN } } } });
    await site.gateway([], UNSTORED);
    const client = await PicoClient.connect(`127.0.0.1:${site.port}`);
    client.say("Send it");
    await client.got("turn.end");
    const [{ url }] = client.messages.flatMap(({ attachments = [] }) => attachments);
    const response = await fetch(`http://127.0.0.1:${site.port}${url}`, {
      headers: { authorization: `Bearer ${PICO_TOKEN}` },
    });
    expect([await response.text(), placesOf(site, "canary")]).toEqual(["Alpha", []]);
    await client.close();
  });

  test("picoclaw agent stores nothing either, and says why it cannot schedule", async ({ site }) => {
    site.configure();
    site.model.script = obedient;
    const input = `canary-one\n${order("cron", { action: "add", message: "canary-job", every_seconds: 60 })}\n`;
    const { stdout } = await site.run(["agent"], { input, ...UNSTORED });
    expect(questionsOf(site.model.requests.at(-1).body)[0]).toBe("canary-one");
    expect(stdout).toContain("can use picoclaw cron add");
    expect(placesOf(site, "canary")).toEqual([]);
    expect((await site.run(["config", "show"], UNSTORED)).stdout).toMatch(
      /persist_prompt_bodies = false +# PERSIST_PROMPT_BODIES/,
    );
  });

  test("PicoClaw's sessions are not copied until bodies are on", async ({ site }) => {
    site.configure();
    site.write(
      "sessions/telegram_1.jsonl",
      '{"role":"user","content":"canary"}\n{"role":"assistant","content":"Yes."}\n',
    );
    const refused = await site.run(["import"], UNSTORED);
    expect([refused.code, refused.stdout]).toEqual([1, containing("debug.persist_prompt_bodies is false")]);
    expect(placesOf(site, "canary")).toEqual([join("workspace", "sessions", "telegram_1.jsonl")]);
    expect((await site.run(["import"])).stdout).toContain("Took over 1 session");
  });
});
