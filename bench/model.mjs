import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

/** Words that repeat nowhere and are the same in every run of the bench, so that nothing is shared by luck. */
export function wordsFrom(seed) {
  let state = seed;
  const next = (below) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((state / 2 ** 32) * below);
  };
  const word = () => String.fromCharCode(...Array.from({ length: 3 + next(5) }, () => 97 + next(26)));
  return (count) => Array.from({ length: count }, word).join(" ");
}

/**
 * A chat-completions server on loopback. It calls `read_file` for a question that begins "Read <path>", refuses one
 * that begins "Fail", and otherwise streams `answerWords` words, one to an event. It waits `delayMs` first.
 */
export async function startModel(answerWords) {
  const words = wordsFrom(2);
  const model = { lastRequest: "", bytesReceived: 0, calls: 0, requests: 0, delayMs: 0 };
  const server = createServer(async (request, response) => {
    const body = await text(request);
    model.requests++;
    if (model.delayMs > 0) await sleep(model.delayMs);
    model.lastRequest = body;
    model.bytesReceived += Buffer.byteLength(model.lastRequest);
    const { role, content } = JSON.parse(model.lastRequest).messages.at(-1);
    if (role === "user" && content.startsWith("Fail"))
      return response.writeHead(400).end('{"error":{"message":"No."}}');
    const path = role === "user" && /^Read (\S+)/.exec(content)?.[1];
    const call = {
      index: 0,
      id: `call_${++model.calls}`,
      function: { name: "read_file", arguments: JSON.stringify({ path }) },
    };
    const deltas = path
      ? [{ tool_calls: [call] }]
      : words(answerWords)
          .split(/(?= )/)
          .map((content) => ({ content }));
    const events = [
      ...deltas.map((delta) => ({ choices: [{ index: 0, delta }] })),
      { choices: [{ index: 0, delta: {}, finish_reason: path ? "tool_calls" : "stop" }] },
      {
        choices: [],
        usage: { prompt_tokens: Math.ceil(model.lastRequest.length / 4), completion_tokens: deltas.length },
      },
    ];
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(`${events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("")}data: [DONE]\n\n`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${server.address().port}/v1`;
  return Object.assign(model, { url, close: () => server.close().closeAllConnections() });
}
