import { describe, expect } from "vitest";
import { MEMBER, test } from "../support/harness.ts";
import { calls, rounds, says } from "../support/model.ts";

const CONTENT = `${"😀".repeat(700)}END`;
const WRITE = { path: "long.txt", content: CONTENT };
const length = (text) => [...text].length;

async function logOf(site, args, { config, env, question = "Go" } = {}) {
  if (site.model.queue.length === 0)
    site.model.script = rounds(
      {
        calls: [
          ["write_file", WRITE],
          ["read_file", { path: "long.txt" }],
        ],
      },
      says("Done."),
    );
  const gateway = await site.configure(config).gateway(args, { env });
  site.telegram.say(MEMBER, question);
  await site.answered(MEMBER, "Done.");
  await gateway.kill("SIGTERM");
  return gateway.stdout.trimEnd().split("\n");
}

async function entriesOf(site, args) {
  const entries = (await logOf(site, args, { config: { gateway: { log_format: "json" } } })).map((line) =>
    JSON.parse(line),
  );
  return (start) => entries.filter(({ msg }) => msg.startsWith(start));
}

describe.concurrent("the log", () => {
  test("has only warnings by default", async ({ site }) => {
    expect((await logOf(site, [])).join("\n")).not.toMatch(/\[(INFO|DEBUG)\]/);
  });

  test("names an allow_from entry that can match nobody", async ({ site }) => {
    const lines = await logOf(site, [], {
      config: { channel: { allow_from: [MEMBER, "alice", "@bo", "2|cy", "telegram:3"] } },
    });
    expect(lines.filter((line) => line.includes("admits nobody"))).toEqual([
      expect.stringContaining('"alice" in channel_list'),
    ]);
  });

  test("by default says why a tool failed", async ({ site }) => {
    site.model.queue.push(calls("read_file", { path: "absent" }), says("Done."));
    expect((await logOf(site, [])).join("\n")).toMatch(
      /\[WARN\] agent: Tool execution failed \{tool=read_file, outcome=failed, duration_ms=\d+, error=absent does not exist\./,
    );
  });

  test("at INFO has the tool lines in their text form, and no whole arguments", async ({ site }) => {
    site.model.queue.push(calls("list_dir", { path: "." }), calls("write_file", WRITE), says("Done."));
    const lines = await logOf(site, [], {
      config: { gateway: { log_level: "error" } },
      env: { PICOCLAW_LOG_LEVEL: "INFO" },
    });
    const bare = lines.map((line) => line.replace(/^\[\d\d:\d\d:\d\d\]/, "[12:00:01]").replace(/run-\w+/, "R"));
    expect(bare).toContain(
      "[12:00:01] [INFO] agent: LLM requested tool calls {tools=[list_dir], count=1, iteration=1, run=R}",
    );
    expect(bare).toContain(
      '[12:00:01] [INFO] agent: Tool call: list_dir({"path":"."}) {tool=list_dir, iteration=1, run=R}',
    );
    expect(bare).toContain(
      "[12:00:01] [INFO] agent: LLM requested tool calls {tools=[write_file], count=1, iteration=2, run=R}",
    );
    expect(bare.join("\n")).toMatch(
      /agent: Processing message from telegram:1: Go \{[\s\S]*agent: Response: Done\. \{/,
    );
    expect(lines.join("\n")).not.toMatch(/\[DEBUG\]|END/);
  });

  test("under -d has previews, requests and the tick, all cut", async ({ site }) => {
    const find = await entriesOf(site, ["-d"]);
    expect(find("LLM requested tool calls")).toMatchObject([
      { level: "info", component: "agent", tools: ["write_file", "read_file"], count: 2, iteration: 1 },
    ]);
    expect(find("TTL tick after tool execution")).toMatchObject([{ level: "debug", agent_id: "main", iteration: 1 }]);

    const [{ preview: prompt }] = find("System prompt preview");
    expect(prompt).toBe(`${site.model.lastMessages[0].content.slice(0, 497)}...`);
    const { preview: result } = find("Tool result preview")[1];
    expect([length(result), result.slice(-5)]).toEqual([500, "😀..."]);

    const request = find("Full LLM request")[1];
    const messages = JSON.parse(request.messages_json);
    expect(request.iteration).toBe(2);
    expect(messages.map(({ role }) => role)).toEqual(["system", "user", "assistant", "tool", "tool"]);
    expect([length(messages[4].content), length(messages[2].tool_calls[0].function.arguments)]).toEqual([200, 200]);
    expect(JSON.parse(request.tools_json)).toHaveLength(13);
  });

  test("under -d -T has whole strings at DEBUG, but the tool line stays cut", async ({ site }) => {
    const find = await entriesOf(site, ["--debug", "--no-truncate"]);
    expect(find("String truncation is globally disabled via 'no-truncate' flag")).toMatchObject([{ level: "info" }]);
    const { body } = site.model.requests[1];
    expect(JSON.parse(find("Full LLM request")[1].messages_json)).toEqual(body.messages);
    expect(JSON.parse(find("Full LLM request")[1].tools_json)).toEqual(body.tools);
    expect(find("System prompt preview")[0].preview).toBe(body.messages[0].content);
    expect(find("Tool result preview")[1].preview).toContain(CONTENT);
    expect(find("Tool call: write_file")[0].msg).toBe(
      `Tool call: write_file(${[...JSON.stringify(WRITE)].slice(0, 197).join("")}...)`,
    );
  });

  test("in text form, messages_json is still real JSON", async ({ site }) => {
    const line = (await logOf(site, ["-d", "-T"], { question: "a\nb \u009b c" })).findLast((each) =>
      each.includes("Full LLM request"),
    );
    expect(JSON.parse(/messages_json=(.*), tools_json=/u.exec(line)[1])).toEqual(site.model.lastMessages);
  });

  for (const log_format of ["text", "json"]) {
    test(`in ${log_format} form, nobody's text can forge a line, send escapes or leak a key`, async ({ site }) => {
      const hostile = "\n[12:00:00] [ERROR] forged\r\u001b[2J\u009b31m\u2028\u202e";
      const command = `printf '%s' '${hostile}'; API_TOKEN=plain-value true`;
      site.model.queue.push(
        calls("exec", { command }),
        calls("read_file", { path: "x", password: "plain-value" }),
        says("Done."),
      );
      const lines = await logOf(site, ["-d", "-T"], { config: { gateway: { log_format } }, question: hostile });
      expect(lines.join("")).toContain("forged");
      expect(lines.filter((line) => line.startsWith("[12:00:00] [ERROR]"))).toEqual([]);
      expect(lines.join("")).not.toMatch(/[\p{Cc}\u2028\u202e]|plain-value/u);
    });
  }
});
