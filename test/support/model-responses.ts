import { hash } from "node:crypto";
import { API_KEY, isPlainRoot, pieces } from "./model.ts";

/** Only the same model, under the same key, can open it. */
const seal = ({ body, headers }, id) => hash("sha256", `${body.model} ${headers.authorization} ${id}`, "base64url");

const FIELDS = "model input temperature max_output_tokens store include reasoning tools tool_choice stream top_k";

function itemProblem(item, index, record) {
  const [before, next] = [record.body.input[index - 1], record.body.input[index + 1]];
  if (item.type === "item_reference") return "items are not stored";
  if (item.type === "reasoning") {
    if (item.encrypted_content !== seal(record, item.id)) return "invalid_encrypted_content";
    return next?.type === "function_call" || next?.role === "assistant" ? undefined : "nothing follows reasoning";
  }
  if (item.id && before?.type !== "reasoning") return "an item was provided without its reasoning";
  if (item.type === "function_call") {
    if (!/^[\w-]{1,64}$/.test(item.name) || !/^.{1,64}$/.test(item.call_id)) return "bad name or call_id";
    return /^\{.*\}$/s.test(item.arguments) ? undefined : "bad arguments";
  }
  const kinds = item.role === "assistant" ? ["output_text"] : ["input_text", "input_image"];
  const isPart = ({ type, text = "" }) => kinds.includes(type) && text.isWellFormed();
  return Array.isArray(item.content) && !item.content.every(isPart) ? "bad content" : undefined;
}

function problemWith(record) {
  const { url, headers, body } = record;
  if (url !== "/openai/v1/responses") return `no route ${url}`;
  if (!headers.authorization?.startsWith(`Bearer ${API_KEY}`)) return "bad key";
  if (Object.keys(body).some((key) => !FIELDS.split(" ").includes(key))) return "unknown parameter";
  if (body.store !== false) return "the conversation would be kept by the provider";
  if (body.model.startsWith("gpt-4") && (body.reasoning || body.include)) return "this model does not reason";
  if (body.temperature !== undefined && (body.reasoning?.effort ?? "none") !== "none") return "temperature is refused";
  if (body.tools?.some((tool) => !tool.name || tool.strict !== false || !isPlainRoot(tool.parameters)))
    return "bad tool";
  const ids = (type) => body.input.filter((item) => item.type === type).map(({ call_id }) => call_id);
  const called = ids("function_call");
  if (String(called) !== String(ids("function_call_output")) || new Set(called).size < called.length)
    return "bad pairing";
  return body.input.map((item, index) => itemProblem(item, index, record)).find(Boolean);
}

function eventsOf({ text, commentary, calls = [], finish, thought, cached = 0, written }, serial, record) {
  const reasoningId = `rs_${serial}`;
  record.seal = thought && seal(record, reasoningId);
  const message = (words, phase) => [
    { type: "message", id: `msg_${serial}_${phase}`, role: "assistant", phase },
    {},
    ...pieces(words).map((delta) => ({ type: "response.output_text.delta", delta })),
  ];
  const items = [
    thought && [
      { type: "reasoning", id: reasoningId, summary: [] },
      { encrypted_content: record.seal },
      { type: "response.reasoning_summary_text.delta", summary_index: 0, delta: thought },
    ],
    commentary && message(commentary, "commentary"),
    text && message(text, calls[0] ? "commentary" : "final_answer"),
    ...calls.map(([name, args], index) => {
      const whole = typeof args === "string" ? args : JSON.stringify(args);
      return [
        { type: "function_call", id: `fc_${serial}_${index}`, call_id: `call_${serial}_${index}`, name, arguments: "" },
        { arguments: whole, status: "completed" },
        ...pieces(whole).map((delta) => ({ type: "response.function_call_arguments.delta", delta })),
      ];
    }),
  ].filter(Boolean);
  const usage = {
    input_tokens: 100,
    input_tokens_details: { cached_tokens: cached, cache_write_tokens: written },
    output_tokens: 10,
  };
  const incomplete_details = finish && { reason: finish === "length" ? "max_output_tokens" : finish };
  return [
    { type: "response.created", response: { id: `resp_${serial}`, created_at: 1, model: record.body.model } },
    ...items.flatMap(([item, done, ...deltas], output_index) => [
      { type: "response.output_item.added", output_index, item },
      ...deltas.map((delta) => ({ ...delta, item_id: item.id, output_index })),
      { type: "response.output_item.done", output_index, item: { ...item, ...done } },
    ]),
    {
      type: finish ? "response.incomplete" : "response.completed",
      response: { output: [], usage, incomplete_details },
    },
  ].map((event, sequence_number) => ({ ...event, sequence_number }));
}

/** The root is an Azure resource's, under which the gateway must find /openai/v1. */
export const responses = { root: "", problemWith, eventsOf };
