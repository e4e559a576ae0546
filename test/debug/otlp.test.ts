import { describe, expect } from "vitest";
import { isTask, obedient, order } from "../support/agents.ts";
import { COLLECTOR_KEY, test } from "../support/collector.ts";
import { CAPTURED, clientOf, forked, runOf } from "../support/debug.ts";
import { containing } from "../support/harness.ts";
import { eventually } from "../support/http.ts";
import { API_KEY, calls, echo, latch, rounds, says } from "../support/model.ts";

const CANARY = "heliotrope";

const exporting = (collector, otlp, debug) => ({
  feedback: { enabled: false },
  model: { price: { input: 500, output: 5000 } },
  debug: { otlp: { ...collector.settings, ...otlp }, ...debug },
});

/** A turn with the canary in the prompt, the question, a thought, a tool's name, arguments, a result and an error. */
async function privateTurn(chat) {
  chat.site.write(`${CANARY}.txt`, `The ${CANARY} blooms.`);
  chat.model.queue.push({ status: 500, body: { error: { message: `No ${CANARY}` } } });
  chat.model.script = rounds(
    calls("read_file", { path: `${CANARY}.txt` }, { thought: CANARY }),
    calls(CANARY, {}),
    says(`A ${CANARY}.`),
  );
  chat.say(`What is a ${CANARY}?`);
  await chat.answered(chat.dm, `A ${CANARY}.`);
}

describe.concurrent("OTLP", () => {
  test("a turn is one trace, with a span for each attempt and call, and nothing that anyone wrote", async ({
    chat,
    site,
    collector,
  }) => {
    site.write("AGENT.md", `You know the ${CANARY}.`);
    await chat.start(exporting(collector));
    await privateTurn(chat);
    expect(await collector.tree()).toEqual([
      "invoke_agent main",
      "  chat test",
      "  chat test",
      "  execute_tool read_file",
      "  chat test",
      "  execute_tool (unknown)",
      "  chat test",
    ]);
    const { runId, startedAt, endedAt } = await runOf(clientOf(site), `What is a ${CANARY}?`);
    expect(collector.spans.at(-1)).toMatchObject({
      ...{ startTimeUnixNano: `${startedAt}000000`, endTimeUnixNano: `${endedAt}000000` },
      resource: { "service.name": "picoclaw" },
      attributes: {
        ...{ "picoclaw.run_id": runId, "picoclaw.run_cost_usd": 0.3, "user.id": "telegram:1" },
        ...{ "gen_ai.usage.input_tokens": 300, "gen_ai.usage.output_tokens": 30 },
      },
    });
    expect(collector.named("chat")).toMatchObject([
      { "error.type": "server", "http.response.status_code": 500 },
      {
        ...{ "gen_ai.provider.name": "openai", "gen_ai.usage.input_tokens": 100, "picoclaw.cost_usd": 0.1 },
        ...{ "gen_ai.response.finish_reasons": ["tool_call"], "picoclaw.credential": "model_list[0].api_keys[0]" },
      },
      {},
      { "gen_ai.response.finish_reasons": ["stop"] },
    ]);
    expect(collector.named("execute_tool").map((span) => span["error.type"])).toEqual([undefined, "unknown_tool"]);
    expect(collector.raw).not.toMatch(new RegExp(`${CANARY}|${API_KEY}`));
  });

  test("tasks stand under the call that started them, across a restart", async ({ chat, collector }) => {
    const gate = latch();
    const innermost = (body) => isTask(body) && body.messages.at(-1).content.startsWith("Think");
    chat.model.script = (body) => (innermost(body) ? says("It is 42.", gate) : obedient(body));
    await chat.start(exporting(collector));
    chat.say(order("spawn", { task: order("subagent", { task: "Think" }) }));
    await chat.sees(chat.dm, containing("Spawned"));
    await eventually(() => expect(collector.named("chat")).toHaveLength(3));
    await eventually(() => expect(collector.named("invoke_agent")).toHaveLength(1));
    await chat.gateway.kill();
    gate.open();
    await chat.restart();
    expect(await collector.tree(4)).toEqual([
      "invoke_agent main",
      "  chat test",
      "  execute_tool spawn",
      "    invoke_agent main",
      "      chat test",
      "      execute_tool subagent",
      "        invoke_agent main",
      "          chat test",
      "      chat test",
      "    invoke_agent main",
      "      chat test",
      "  chat test",
    ]);
    expect(collector.named("invoke_agent").map((span) => span["picoclaw.run_cost_usd"])).toEqual([0.2, 0.1, 0.2, 0.1]);
  });

  test("a fork is a trace of its own, of only what it really did", async ({ chat, site, collector }) => {
    chat.model.script = rounds(calls("list_dir", { path: "." }), says("Done."));
    await chat.start(exporting(collector));
    chat.say("Look");
    const run = await runOf(clientOf(site), "Look");
    await forked(clientOf(site), run, "before_model_call", CAPTURED);
    await forked(clientOf(site), run, "before_tool_call");
    expect((await collector.tree(3)).slice(4)).toEqual(["invoke_agent main", "invoke_agent main", "  chat test"]);
    expect(collector.named("invoke_agent").at(-1)).toMatchObject({
      ...{ "picoclaw.mode": "fork", "picoclaw.source_run_id": run.runId, "gen_ai.usage.input_tokens": 100 },
    });
  });

  test("with content, it has what was said, masked before it is cut", async ({ chat, site, collector }) => {
    const token = `ghp_${"a1".repeat(18)}`;
    site.write("AGENT.md", "Be kind.");
    site.write("password=hunter22", `${COLLECTOR_KEY} ${"x ".repeat(7900)}${`${token} `.repeat(50)}`);
    chat.model.script = rounds(calls("read_file", { path: "password=hunter22" }), says("Read."));
    await chat.start(exporting(collector, { content: true }));
    chat.say("Read it");
    await collector.tree();
    const [first, second] = collector.named("chat");
    const question = { role: "user", parts: [{ type: "text", content: "Read it" }] };
    const call = { type: "tool_call", name: "read_file", arguments: { path: "password=[FILTERED]" } };
    const answer = { role: "assistant", parts: [{ type: "text", content: "Read." }], finish_reason: "stop" };
    const [tool] = collector.named("execute_tool");
    const response = tool["gen_ai.tool.call.result"];
    expect(JSON.parse(first["gen_ai.system_instructions"])).toEqual([
      { type: "text", content: containing("Be kind.") },
    ]);
    expect(JSON.parse(first["gen_ai.input.messages"])).toEqual([question]);
    expect(JSON.parse(second["gen_ai.input.messages"])).toMatchObject([
      question,
      { role: "assistant", parts: [call] },
      { role: "tool", parts: [{ type: "tool_call_response", id: tool["gen_ai.tool.call.id"], response }] },
    ]);
    for (const span of [second, ...collector.named("invoke_agent")])
      expect(JSON.parse(span["gen_ai.output.messages"])).toEqual([answer]);
    expect(JSON.parse(tool["gen_ai.tool.call.arguments"])).toEqual(call.arguments);
    expect(response).toHaveLength(16_000);
    expect(collector.raw).not.toMatch(/ghp_|hunter22/);
  });

  test("a command that ends sends its spans first, and variables alone can set it up", async ({ site, collector }) => {
    const env = {
      PICOCLAW_DEBUG_OTLP_ENDPOINT: `${collector.url}/v1/traces`,
      PICOCLAW_DEBUG_OTLP_HEADERS: `x-team=a, Authorization=Bearer ${COLLECTOR_KEY}`,
    };
    expect(await site.configure().run(["agent", "-m", "Hi"], { env })).toMatchObject({ code: 0 });
    expect(collector.spans.map(({ name }) => name)).toEqual(["chat test", "invoke_agent main"]);
    expect((await site.run(["config", "show"], { env })).stdout).toContain('"authorization":"[FILTERED]"');
  });

  test("a turn that ends during shutdown is sent too", async ({ chat, collector }) => {
    const gate = latch();
    chat.model.script = () => says("Late.", gate);
    const gateway = await chat.start(exporting(collector), ["-d"]);
    chat.say("Hi");
    await eventually(() => expect(chat.model.requests).toHaveLength(1));
    const exited = gateway.kill("SIGTERM");
    await eventually(() => expect(gateway.stdout).toContain("Shutting down"));
    gate.open();
    expect((await exited).code).toBe(0);
    expect(collector.spans).toHaveLength(2);
  });

  test("a collector that refuses is logged once, and is sent spans again when it has recovered", async ({
    chat,
    collector,
  }) => {
    collector.fault = 401;
    chat.model.script = echo;
    const gateway = await chat.start(exporting(collector));
    for (const [index, text] of ["One", "Two"].entries()) {
      chat.say(text);
      await chat.answered(chat.dm, `Re: ${text}`);
      await eventually(() => expect(collector.raw.match(/"name":"invoke_agent/g)).toHaveLength(index + 1));
    }
    collector.fault = undefined;
    chat.say("Three");
    expect(await collector.tree()).toHaveLength(2);
    expect(gateway.stdout.match(/Spans are being lost.*/g)).toEqual([containing("error=Unauthorized")]);
  });

  test.for(["hangs", "is down"])(
    "a collector that %s holds up no turn and no exit",
    async (how, { chat, collector }) => {
      collector.fault = "hang";
      if (how === "is down") collector.close();
      chat.model.script = echo;
      const gateway = await chat.start(exporting(collector));
      for (const text of ["One", "Two"]) {
        chat.say(text);
        await chat.answered(chat.dm, `Re: ${text}`);
      }
      expect(await gateway.kill("SIGTERM")).toMatchObject({ code: 0, stdout: containing("Check debug.otlp") });
    },
  );
});
