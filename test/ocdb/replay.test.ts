import { describe, expect } from "vitest";
import { systemOf } from "../support/agents.ts";
import { test } from "../support/contract.ts";
import { clientOf } from "../support/debug.ts";
import { containing } from "../support/harness.ts";
import { calls, latch, rounds, says } from "../support/model.ts";
import { follow, json, PRICED, refused, section, shown, turn } from "./support.ts";

/** Each time that its command runs, it leaves a line and says how many there are. */
function counting(body) {
  const results = body.messages.filter(({ role }) => role === "tool").map(({ content }) => content.trim());
  const count = calls("exec", { command: "echo x >> effects; wc -l < effects" });
  return rounds(count, calls("list_dir", { path: "." }), says(`Counted ${results[0]}.`))(body);
}

const effects = (site) => site.read("effects").length / 2;

async function source(chat, config) {
  chat.model.script = counting;
  await chat.start(config);
  const runId = await turn(chat, "Count");
  const from = ["replay", runId, "--from", "before_model_call"];
  return { runId, from, replay: (...options) => json(chat.site, ...from, ...options, "--wait") };
}

describe.concurrent("ocdb replay", () => {
  test("--captured reaches the same answer with no provider call and no side effect", async ({ chat, site }) => {
    const { runId } = await source(chat, PRICED);
    const before = [chat.model.requests.length, effects(site), chat.platform.read(chat.dm)];
    const [, checkpoint] = /after_tool_call +(ckp-\w+)/.exec(await shown(site, "inspect", runId));

    for (const from of [checkpoint, checkpoint.slice(0, 10), "before_prompt_build"]) {
      const output = await shown(site, "replay", runId.slice(0, 10), "--from", from, "--captured", "--wait");
      const [, forkId] = /^Fork created: (fork-\w+)\n/.exec(output);
      expect(output).toContain("Status : completed\n");
      expect(output).toContain("Cost : $0.60, of which this fork spent nothing\n");
      expect(section(output, "Answer")).toBe("Answer:\n  │ Counted 1.");
      expect(await follow(site, output, "diff")).toMatch(
        new RegExp(`^Diff: ${runId} vs ${forkId}\n0 difference type\\(s\\) detected\n.*First divergence : none`, "s"),
      );
      expect(await follow(site, output, "inspect")).toMatch(/Mode : fork.*replayed.*A fork never writes to a chat/s);
    }
    expect([chat.model.requests.length, effects(site), chat.platform.read(chat.dm)]).toEqual(before);
    expect(await shown(site, "inspect", runId)).toContain("Forks (3):");
  });

  test("returns at once without --wait", async ({ chat, site }) => {
    const { runId, from } = await source(chat);
    const { until, open } = latch();
    chat.model.queue.push(says("Late.", { until }));
    const fork = await json(site, ...from);
    expect(fork).toMatchObject({ mode: "fork", sourceRunId: runId, endedAt: null });
    expect(await shown(site, "inspect", fork.runId)).toContain("Status : running");
    open();
    expect((await clientOf(site).waitForRun(fork.runId)).run.answer).toBe("Late.");
    expect(await shown(site, ...from)).toMatch(/^Fork created: (fork-\w+)\n\nNext:\n {2}ocdb inspect \1 .*ocdb diff /s);
  });

  test("each tool policy does what it says, and a named tool beats the general one", async ({ chat, site }) => {
    const { from, replay } = await source(chat);
    const policy = (...rules) => rules.flatMap((rule) => ["--tool-policy", rule]);
    expect((await replay()).answer).toBe("Counted 1.");
    expect((await replay(...policy("exec=reuse_result", "re_execute"))).answer).toBe("Counted 1.");
    expect((await replay(...policy("exec=mock_result"), "--mock", "exec=a=b")).answer).toBe("Counted a=b.");
    expect((await replay("--mock", "exec=7")).answer).toBe("Counted 7.");
    expect(await replay(...policy("forbid_replay"))).toMatchObject({
      status: "failed",
      error: { message: containing("exec, which has the policy forbid_replay") },
    });
    expect(effects(site)).toBe(1);
    expect((await replay(...policy("re_execute"))).answer).toBe("Counted 2.");
    expect((await replay(...policy("exec=re_execute", "forbid_replay"))).error.message).toContain("list_dir");
    expect(effects(site)).toBe(3);

    chat.model.queue.push(calls("exec", { command: "echo y >> effects" }));
    const unrecorded = await shown(site, ...from, "--wait");
    expect(unrecorded).toMatch(/Status : failed.*Error:\n.*--tool-policy exec=re_execute would run it/s);
    expect(effects(site)).toBe(3);
    expect(await refused(site, ...from, ...policy("exce=forbid_replay"))).toContain("The run had no tool exce");
  });

  test("from the end of a fork that was refused a call, it makes that call", async ({ chat, site }) => {
    const { replay } = await source(chat);
    const { runId } = await replay("--tool-policy", "exec=forbid_replay");
    const again = (...options) => json(site, "replay", runId, "--from", "agent_end", ...options, "--wait");
    expect((await again()).answer).toBe("Counted 1.");
    expect((await again("--tool-policy", "exec=re_execute")).answer).toBe("Counted 2.");
  });

  test("each override reaches the model", async ({ chat, site }) => {
    site.write("AGENT.md", "Be brief.");
    site.write("prompts/v2.md", "Be thorough.");
    const { runId, from, replay } = await source(chat, { models: ["other"], ...PRICED });
    const sent = async (...options) => {
      expect((await replay(...options)).status).toBe("completed");
      return chat.model.requests.at(-1).body;
    };
    expect((await sent("--model", "other")).model).toBe("other");
    expect((await sent("--model", "unlisted", "--provider", "openai")).model).toBe("unlisted");
    const thorough = await sent("--prompt-version", "v2");
    expect([thorough.model, systemOf(thorough).match(/Be (brief|thorough)/g)]).toEqual(["test", ["Be thorough"]]);
    const [, question] = (await sent("--context", '{"sender":"Bo","channel":null}')).messages;
    expect([question.content.includes("Bo"), question.content.includes("telegram")]).toEqual([true, false]);
    expect(await replay("--max-cost", "0.3")).toMatchObject({ status: "failed", spentUsd: 0.4 });

    const late = ["replay", runId, "--from", "agent_end", "--wait"];
    expect(await shown(site, ...late, "--model", "other")).toContain("No model was asked, so the change had no effect");
    expect(await shown(site, ...from, "--model", "other", "--wait")).not.toContain("No model was asked");

    site.write("AGENT.md", "Be rude.");
    const [, version] = /prompt version (\w+)/.exec(await shown(site, "inspect", runId));
    const rebuilt = ["replay", runId, "--from", "before_prompt_build", "--wait"];
    await shown(site, ...rebuilt);
    expect(systemOf(chat.model.requests.at(-1).body)).toContain("Be rude.");
    await shown(site, ...rebuilt, "--prompt-version", version);
    expect(systemOf(chat.model.requests.at(-1).body)).toContain("Be brief.");
    expect(await refused(site, ...from, "--prompt-version", "v3")).toContain("There is no prompts/v3.md");
  });
});

describe.concurrent("ocdb diff", () => {
  test("shows what changed, and where two runs part", async ({ chat, site }) => {
    site.write("AGENT.md", "Be brief.\nBe kind.");
    site.write("prompts/v2.md", "Be brief.\nBe exact.");
    const { runId, replay } = await source(chat, PRICED);
    const many = Array.from({ length: 40 }, (_, line) => `file ${line}`).join("\n");
    const mocked = await replay("--prompt-version", "v2", "--mock", `list_dir=${many}`, "--context", '{"mood":"low"}');

    const output = await shown(site, "diff", mocked.runId, runId);
    expect(output).toContain("\n3 difference type(s) detected\n");
    expect(output).toContain("First divergence : step 1, list_dir: result differs\n");
    expect(section(output, "Prompt:")).toContain("  │ Be brief.\n  - Be exact.\n  + Be kind.");
    expect(section(output, "Context:")).toMatch(/- +"mood": "low"/);
    expect(section(output, "Differing calls")).toMatch(
      /\[1\] list_dir: result differs\n +- file 0\n.*⋮\n +\+ .*--full/s,
    );
    expect(await shown(site, "diff", mocked.runId, runId, "--full")).toContain("- file 39\n");
    expect(await json(site, "diff", runId, mocked.runId)).toEqual(await clientOf(site).getDiff(runId, mocked.runId));

    const failed = await replay("--tool-policy", "exec=forbid_replay");
    const mended = await shown(site, "diff", failed.runId, runId);
    for (const line of ["Status : failed → completed", "Tool calls : 1 → 2", "Cost : $0.20 → $0.60", "+ Counted 1."])
      expect(mended).toContain(` ${line}\n`);
    expect(mended).toContain('[1] list_dir: only in b\n      + list_dir {"path":"."}');
    expect(await refused(site, "diff", runId, "fork-none")).toContain("fork-none names no run");
  });
});
