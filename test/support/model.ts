import { sendJson, serve } from "./http.ts";

export const API_KEY = "dummy-model-key-for-tests";

export const says = (text, more) => ({ text, ...more });
export const calls = (name, args, more) => ({ calls: [[name, args]], ...more });
export const delta = (fields, finish_reason = null) => ({ choices: [{ index: 0, delta: fields, finish_reason }] });

/** The person's own words in a user message. */
export const wordsOf = (message) => message.content.split("\n\n<runtime_context>")[0];

/** Replies by the round that the request is in, so a request that is repeated gets the same reply. */
export function rounds(...replies) {
  return ({ messages }) => {
    const turn = messages.slice(messages.findLastIndex(({ role }) => role === "user"));
    return replies[turn.filter(({ role }) => role === "assistant").length];
  };
}

function problemWith({ model, messages, tools }) {
  if (!model) return "model is missing";
  if (tools?.length === 0) return "tools is empty";
  if (tools?.some((tool) => tool.function.parameters.type !== "object")) return "parameters is not an object schema";
  const seen = new Set();
  const unanswered = [];
  for (const { role, content, tool_calls, tool_call_id } of messages) {
    if (typeof content !== "string" || !content.isWellFormed()) return `bad content in a ${role} message`;
    if (role === "tool") {
      if (unanswered.shift() !== tool_call_id) return "a result without its call";
      continue;
    }
    if (unanswered.length > 0) return "a call without its result";
    if (tool_calls?.length === 0) return "tool_calls is empty";
    for (const { id, function: call } of tool_calls ?? []) {
      if (!id || seen.has(id)) return "a call id is missing or repeated";
      if (!/^[\w-]{1,64}$/.test(call.name)) return "bad tool name";
      try {
        JSON.parse(call.arguments);
      } catch {
        return "invalid tool call arguments";
      }
      seen.add(id);
      unanswered.push(id);
    }
  }
  return unanswered.length > 0 ? "a call without its result" : undefined;
}

function eventsOf({ text = "", calls: toolCalls = [], finish }, serial) {
  const pieces = (whole) => whole.match(/[\s\S]{1,200}/gu) ?? [];
  return [
    ...pieces(text).map((content) => delta({ content })),
    ...toolCalls.flatMap(([name, args], index) => [
      delta({ tool_calls: [{ index, id: `call_${serial}_${index}`, type: "function", function: { name } }] }),
      ...pieces(typeof args === "string" ? args : JSON.stringify(args)).map((piece) =>
        delta({ tool_calls: [{ index, function: { arguments: piece } }] }),
      ),
    ]),
    delta({}, finish ?? (toolCalls.length > 0 ? "tool_calls" : "stop")),
    { choices: [], usage: { prompt_tokens: 100, completion_tokens: 10 } },
    "data: [DONE]",
  ];
}

/**
 * A chat-completions server that refuses what providers refuse, and lists those refusals in `violations`.
 * A reply is `{ text, calls, finish }`, raw `{ events }` (then `end`: "cut" or "hang"), or `{ status, body, headers }`.
 * With `until`, it waits for that promise first.
 */
export class LocalModel {
  requests = [];
  violations = [];
  /** Used, in order, before `script` is asked. */
  queue = [];
  script = () => says("Hello.");

  static async start(options) {
    const model = new LocalModel();
    const { url, close } = await serve((request, raw, response) => model.#handle(request, raw, response), options);
    return Object.assign(model, { url: `${url}/v1`, close });
  }

  get lastMessages() {
    return this.requests.at(-1).body.messages;
  }

  /** The tool results in the last request. */
  get results() {
    return this.lastMessages.filter(({ role }) => role === "tool").map(({ content }) => content);
  }

  async #handle(request, raw, response) {
    const record = { raw, body: JSON.parse(raw), headers: request.headers, at: performance.now(), response: "" };
    const serial = this.requests.push(record);
    const problem = request.url === "/v1/chat/completions" ? problemWith(record.body) : `no route ${request.url}`;
    if (problem) {
      this.violations.push(problem);
      return sendJson(response, 400, { error: { message: problem } });
    }
    const reply = this.queue.shift() ?? this.script(record.body);
    await reply.until;
    if (reply.status) {
      const body = reply.body ?? { error: { message: "Planted fault" } };
      record.response = JSON.stringify(body);
      return sendJson(response, reply.status, body, reply.headers);
    }
    response.writeHead(200, { "content-type": "text/event-stream" });
    for (const event of reply.events ?? eventsOf(reply, serial)) {
      const line = `${typeof event === "string" ? event : `data: ${JSON.stringify(event)}`}\n\n`;
      record.response += line;
      response.write(line);
    }
    if (reply.end === "cut") response.socket?.end();
    else if (reply.end !== "hang") response.end();
  }
}

/** A promise that the test settles by hand. */
export function latch() {
  const gate = {};
  gate.until = new Promise((resolve) => {
    gate.open = resolve;
  });
  return gate;
}
