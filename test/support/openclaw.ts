/* OpenClaw's files, built up from their messages. The nth entry of a file is written n seconds after START. */

export const START = Date.UTC(2026, 2, 1, 12);

export const timeAt = (seconds) => new Date(START + seconds * 1000).toISOString();

const blocks = (text) => [{ type: "text", text }];

export const user = (content, more) => ({ role: "user", content, ...more });

export const reply = (content, more) => ({
  ...{ role: "assistant", provider: "acme", model: "large", stopReason: "stop" },
  content: typeof content === "string" ? blocks(content) : content,
  usage: { input: 100, output: 10, cacheRead: 0, cacheWrite: 0, cost: { total: 0.001 } },
  ...more,
});

export const toolCall = (id, name, args) => ({ type: "toolCall", id, name, arguments: args });

export const result = (toolCallId, toolName, text, more) => ({
  ...{ role: "toolResult", toolCallId, toolName, content: blocks(text), isError: false },
  ...more,
});

export const inRun = (runId, messages) =>
  messages.map((message) =>
    message.role === "user" ? { idempotencyKey: `${runId}:user`, ...message } : { ...message, __openclaw: { runId } },
  );

/** Two calls at once, of which one fails. */
export const STOCK = [
  user("How many bolts are in the two sheds?"),
  reply(
    [
      { type: "thinking", thinking: "Each shed has a list." },
      toolCall("call_1", "read", { path: "north.txt" }),
      toolCall("call_2", "read", { path: "south.txt" }),
    ],
    { stopReason: "toolUse", usage: { input: 900, output: 40, cacheRead: 0, cacheWrite: 100, cost: { total: 0.004 } } },
  ),
  result("call_1", "read", "bolts: 12"),
  result("call_2", "read", "No such file: south.txt", { isError: true }),
  reply("There are 12 in the north shed — größer als gedacht.", {
    usage: { input: 200, output: 20, cacheRead: 1000, cacheWrite: 0, cost: { total: 0.0012 } },
  }),
];

export const STOCK_ANSWER = STOCK[4].content[0].text;

export const exchange = (question, answer = `Re: ${question}`) => [user(question), reply(answer)];

/** Takes messages and other entries. Entry n has the id `en`, and follows the one before unless it says otherwise. */
export function session(items, version = 4) {
  const entries = items.map((item, index) => ({
    ...(version > 1 && { id: `e${index + 1}`, parentId: index > 0 ? `e${index}` : null }),
    timestamp: timeAt(index + 1),
    ...(item.role ? { type: "message", message: item } : item),
  }));
  return [
    { type: "session", ...(version > 1 && { version }), id: "s1", timestamp: timeAt(0), cwd: "/srv/claw" },
    ...entries,
  ];
}

const TYPES = { user: "user.message", assistant: "assistant.message", toolResult: "tool.result" };

export const runtime = (runId, type, data = {}, modelId = "large") => ({
  ...{ source: "runtime", type, runId, provider: "acme", modelId, data },
});

/** Takes messages and runtime events. */
export function trajectory(items) {
  return items.map((item, index) => ({
    ...{ traceSchema: "openclaw-trajectory", schemaVersion: 1, sessionId: "s1", sessionKey: "agent:stores:main" },
    ...{ seq: index + 1, ts: timeAt(index + 1) },
    ...(item.role
      ? { source: "transcript", type: TYPES[item.role], entryId: `e${index + 1}`, data: { message: item } }
      : item),
  }));
}
