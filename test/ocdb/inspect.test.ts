import { stripVTControlCharacters } from "node:util";
import { describe, expect } from "vitest";
import { obedient, order } from "../support/agents.ts";
import { GUEST, test } from "../support/contract.ts";
import { clientOf } from "../support/debug.ts";
import { OCDB } from "../support/harness.ts";
import { calls, echo, rounds, says } from "../support/model.ts";
import { follow, json, PRICED, refused, section, shown, terminal, turn } from "./support.ts";

const READ = rounds(calls("read_file", { path: "notes.txt" }), says("It says plums."));

describe.concurrent("ocdb runs", () => {
  test("is a table, newest first, that can be filtered and limited", async ({ chat, site }) => {
    chat.model.script = echo;
    await chat.start();
    const first = await turn(chat, "One\nand a half");
    chat.model.queue.push({ status: 400 });
    const second = await turn(chat, "Two");

    const table = await shown(site, "runs");
    const [head, ...rows] = table.split("\n\n")[0].split("\n");
    expect(head.split(/ +/).slice(0, 4)).toEqual(["runId", "status", "mode", "duration"]);
    expect(rows).toEqual([
      expect.stringMatching(new RegExp(`^${second} +failed +live +[\\d.]+ m?s .* Two$`)),
      expect.stringMatching(new RegExp(`^${first} +completed +live +[\\d.]+ m?s .* unknown +One and a half$`)),
    ]);
    expect(rows.map((row) => row.indexOf("live"))).toEqual([head.indexOf("mode"), head.indexOf("mode")]);
    expect(await follow(site, table, "inspect")).toMatch(/Status : failed.*\nError:\n.*400/s);

    expect(await json(site, "runs")).toEqual((await clientOf(site).listRuns()).runs);
    expect(await json(site, "runs", "--filter", "completed")).toMatchObject([{ runId: first }]);
    expect(await json(site, "runs", "--limit", "1")).toMatchObject([{ runId: second }]);
    expect(await shown(site, "runs", "--limit", "1")).toContain("There are older runs");
    expect(await shown(site, "runs", "--mode", "fork")).toBe("No runs match.\n");
    expect(await json(site, "runs", "--trigger", "job")).toEqual([]);
    expect(await refused(site, "inspect", "run-")).toContain("fits more than one run");
  });
});

describe.concurrent("ocdb inspect", () => {
  test("shows the whole trace, and then the checkpoints", async ({ chat, site }) => {
    site.write("AGENT.md", "Be brief.");
    site.write("notes.txt", Array.from({ length: 30 }, (_, line) => `plum ${line}`).join("\n"));
    chat.model.queue.push({ status: 503 });
    chat.model.script = READ;
    await chat.start(PRICED);
    const runId = await turn(chat, "What do my notes say?");
    const client = clientOf(site);
    const [{ run }, { checkpoints }] = await Promise.all([client.getRun(runId), client.getCheckpoints(runId)]);

    const output = await shown(site, "inspect", runId.slice(0, 9));
    expect(output.match(/^[A-Z][a-z ]+(?= \(\d+\):|:)/gm)).toEqual([
      ...["Question", "Answer", "Routing", "Prompt", "Runtime context", "Attempts", "Tool calls", "Notes"],
      ...["Delivery", "Checkpoints", "Next"],
    ]);
    for (const field of ["Status : completed", "Mode : live", "Agent : main", "User : telegram:1", "Cost : $0.40"])
      expect(output).toContain(` ${field}\n`);
    expect(output).toContain(`Credential : ${run.credential}\n`);
    expect(output).toContain("Tokens : 200 in, 20 out\n");
    expect(section(output, "Prompt")).toMatch(/instructions +22 bytes +AGENT\.md/);
    expect(section(output, "Attempts (3):")).toMatch(/\(503\).*Planted fault.*step 1 .* 100 in, 10 out +\$0\.20/s);
    expect(section(output, "Tool calls (1):")).toMatch(/read_file +step 0 +ok +\d+ ms\n +→ {"path":"notes.txt"}\n +← /);
    expect(section(output, "Delivery")).toMatch(/answer +sent +to telegram 1/);
    const lines = section(output, `Checkpoints (${checkpoints.length}):`).split("\n").slice(1);
    expect(lines.map((line) => line.trim().split(/ +/).slice(0, 3))).toEqual(
      checkpoints.map(({ step, type, checkpointId }) => [`[${step}]`, type, checkpointId]),
    );

    expect(output).toMatch(/31 lines, .* in all\. --full shows it/);
    expect(output).not.toMatch(/plum 29|Be brief/);
    expect(await shown(site, "inspect", runId, "--full")).toMatch(/│ Be brief\..*│ plum 29/s);
    expect(await json(site, "inspect", runId)).toEqual({ run, checkpoints });
    expect((await json(site, "inspect", runId, "--full")).trace).toEqual((await client.getTrace(runId)).trace);
    expect(await refused(site, "inspect", "run-none")).toMatch(/run-none names no run.*ocdb runs/s);
    expect(await refused(site, "inspect", runId, "--checkpoint", "ckp-x")).toContain("ckp-x names no checkpoint");
  });

  test("opens a checkpoint, and gives the bytes that the model server got and sent", async ({ chat, site }) => {
    site.write("notes.txt", "Pflaumen für 2 €\u202e");
    chat.model.script = READ;
    await chat.start();
    const runId = await turn(chat, "What do my notes say?");
    const [first, last] = chat.model.requests;

    const opened = await follow(site, await shown(site, "inspect", runId), "--checkpoint");
    expect(section(opened, "Settings")).toMatch(/Model : openai\/test.*Tools : read_file/s);
    expect(section(opened, "Messages (4):")).toMatch(/system.*user\n +│ What do my.*calls read_file.*tool for.*2 €/s);
    expect(section(opened, "Request:")).toContain(last.raw.replace("\u202e", "\\u202e"));
    expect(await follow(site, opened, "--raw")).toBe(last.raw);

    const at = (type) => ["inspect", runId, "--checkpoint", type];
    expect(await shown(site, ...at("after_model_call"), "--raw")).toBe(first.response);
    expect(await shown(site, ...at("after_tool_call"), "--raw")).toBe(chat.model.results[0]);
    expect(await shown(site, ...at("after_tool_call"), "--raw", terminal(80))).toContain("2 €\\u202e");
    expect(await refused(site, ...at("agent_end"), "--raw")).toContain("agent_end has no raw body");
    const { checkpoint } = await clientOf(site).getCheckpoint(runId, "before_model_call");
    expect(await json(site, ...at(checkpoint.checkpointId.slice(0, 11)))).toEqual({ checkpoint });
  });

  test("shows child runs as a tree, and why each sent nothing", async ({ chat, site }) => {
    chat.model.script = obedient;
    await chat.start();
    const runId = await turn(chat, order("subagent", { task: order("subagent", { task: "Count" }) }));
    const [inner, outer] = await json(site, "runs", "--trigger", "task");
    const output = await shown(site, "inspect", runId);
    expect(section(output, "Child runs (2):").split("\n").slice(1)).toEqual([
      expect.stringMatching(`^  └─ ${outer.runId} +completed `),
      expect.stringMatching(`^     └─ ${inner.runId} +completed .* Count → Re: Count$`),
    ]);
    expect(output).toContain("Cost : unknown\n");
    expect(output).not.toContain("$0");
    const child = await shown(site, "inspect", inner.runId);
    expect(child).toContain(`Parent : ${outer.runId}`);
    expect(section(child, "Delivery")).toContain("No answer was sent. A task answers the run that started it.");
  });

  test("shows an approval while it is waited for, and then who gave it", async ({ chat, site }) => {
    chat.model.script = obedient;
    await chat.start({ open: true });
    await turn(chat, "Hi");
    chat.say(order("write_file", { path: "a", content: "b" }), { place: chat.platform.direct(GUEST), from: GUEST });
    await chat.request(chat.dm);
    const [{ runId }] = await json(site, "runs", "--filter", "waiting");
    expect(await shown(site, "inspect", runId)).toMatch(/Withheld : .*exec.*Approval: waiting \(a guest asked\)/s);
    await chat.press(chat.dm, "Approve");
    await clientOf(site).waitForRun(runId);
    expect(await shown(site, "inspect", runId)).toContain("Approval: approved by telegram:1 after ");
  });

  test("shows why an answer did not arrive", async ({ chat, site }) => {
    await chat.start();
    chat.platform.plant("send", { status: 403 }, { times: Infinity });
    const output = await shown(site, "inspect", await turn(chat, "Hi"));
    expect(section(output, "Delivery")).toMatch(/answer +failed .*\n +│ .*403/);
  });
});

describe.concurrent("the output", () => {
  const HOSTILE = `\x1b]0;title\x07\x1b[31m\u009b2J\r\u2028\nCheckpoints (99):\n${"日本語 x".repeat(40)} Status : forged`;

  async function hostileRun(chat) {
    chat.site.write("notes.txt", HOSTILE);
    chat.model.script = rounds(calls("read_file", { path: "notes.txt" }), says(HOSTILE));
    await chat.start();
    chat.say(HOSTILE);
    await chat.answered(chat.dm, expect.stringContaining("forged"));
    await chat.settled();
    return (await json(chat.site, "runs"))[0].runId;
  }

  test("keeps what people, models and tools wrote inert and behind its bar", async ({ chat, site }) => {
    const runId = await hostileRun(chat);
    chat.model.script = () => says("Fine.");
    const fork = await json(site, "replay", runId, "--from", "before_model_call", "--wait");
    for (const args of [
      ["runs"],
      ["inspect", runId, "--full"],
      ["inspect", runId, "--checkpoint", "agent_end"],
      ["replay", runId, "--from", "agent_end", "--captured", "--wait"],
      ["diff", runId, fork.runId],
      ["try", "--last", "1", "--model", "test"],
    ]) {
      const piped = await shown(site, ...args);
      const narrow = await shown(site, ...args, terminal(80, { NO_COLOR: "1" }));
      for (const output of [piped, narrow, await shown(site, ...args, "--json")]) {
        expect(output.replaceAll("\n", ""), args[0]).not.toMatch(/[\p{Cc}\u2028]/u);
        expect(output, args[0]).not.toMatch(/^ *(Checkpoints \(99\)|Status : forged|日)/m);
      }
      const wide = narrow.split("\n").filter((line) => line.replace(/[日本語]/g, "xx").length > 80);
      expect(wide.filter((line) => !line.startsWith("  ocdb ") && /\\u001b|日/.test(line))).toEqual([]);
    }
    expect((await json(site, "inspect", runId)).run.answer).toContain("\x1b[31m\u009b2J");
    expect((await shown(site, "export", runId)).replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u2028]/u);
  });

  test("has colour only on a terminal without NO_COLOR, and the same words", async ({ chat, site }) => {
    await chat.start();
    const runId = await turn(chat, "Hi");
    const coloured = await shown(site, "inspect", runId, terminal(500));
    expect(coloured).toContain("\x1b[32mcompleted\x1b[39m");
    const plain = stripVTControlCharacters(coloured).replace(/ +$/gm, "");
    expect(await shown(site, "inspect", runId, terminal(500, { NO_COLOR: "1" }))).toBe(plain);
    expect(await shown(site, "inspect", runId)).toBe(plain);
  });

  test("is whole however large it is, and a reader may leave early", async ({ chat, site }) => {
    const thought = `${"A long thought. ".repeat(60_000)}The end.`;
    chat.model.script = () => says("Yes.", { thought });
    await chat.start();
    const args = ["inspect", await turn(chat, "Hi"), "--checkpoint", "after_model_call"];
    expect((await shown(site, ...args, "--raw")) === chat.model.requests[0].response).toBe(true);
    const output = await shown(site, ...args);
    expect([output.includes(thought), output.endsWith("# go on from here\n")]).toEqual([true, true]);

    const running = site.spawn(args, { command: OCDB });
    running.child.stdout.once("data", () => running.child.stdout.destroy());
    expect(await running.exited).toMatchObject({ code: 0, stderr: "" });
  });
});
