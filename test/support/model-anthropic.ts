import { hash } from "node:crypto";
import { API_KEY, isPlainRoot, pieces } from "./model.ts";

const sign = (model, thought) => hash("sha256", `anthropic ${model} ${thought}`, "base64url");
const FIELDS = "model max_tokens temperature thinking output_config system tools tool_choice stream messages top_k";
const typed = (content, type) => content.filter((block) => block.type === type);
const isThought = ({ type }) => type.endsWith("thinking");

function blockProblem(block, role, model) {
  if (block.type === "text") return block.text.trim() && block.text.isWellFormed() ? undefined : "bad text block";
  if (isThought(block) && block.cache_control) return "thinking cannot be cached";
  if (block.type === "thinking") return block.signature === sign(model, block.thinking) ? undefined : "bad signature";
  if (block.type === "redacted_thinking") return block.data === sign(model, "") ? undefined : "bad redacted data";
  if (block.type === "image") return role === "user" && block.source.type === "base64" ? undefined : "bad image";
  if (block.type === "tool_result") return role === "user" ? undefined : "a result from the assistant";
  if (!/^[\w-]+$/.test(block.id) || !/^[\w-]{1,64}$/.test(block.name)) return "bad tool_use id or name";
  return block.input?.constructor === Object ? undefined : "input is not an object";
}

function thinkingProblem({ model, thinking, temperature, max_tokens, messages }) {
  const modern = /-5-5|-4-7/.test(model);
  if (temperature !== undefined && (modern || /enabled|adaptive/.test(thinking?.type))) return "temperature is refused";
  if (thinking?.type === "adaptive" && !modern && !model.includes("-4-6")) return "adaptive is not supported";
  if (thinking?.type !== "enabled") return undefined;
  if (modern) return "budgets are not supported";
  if (thinking.budget_tokens < 1024 || thinking.budget_tokens >= max_tokens) return "bad budget_tokens";
  const asked = messages.findLastIndex(({ role, content }) => role === "user" && content[0].type !== "tool_result");
  const opening = messages[asked + 1]?.content[0];
  return opening && !isThought(opening) ? "the final assistant turn must start with a thinking block" : undefined;
}

function problemWith({ url, headers, raw, body }) {
  const { model, max_tokens, messages, tools } = body;
  if (url !== "/v1/messages") return `no route ${url}`;
  if (headers["x-api-key"]?.startsWith(API_KEY) !== true || headers.authorization) return "bad key";
  if (headers["anthropic-version"] !== "2023-06-01") return "bad version";
  if (body.thinking?.block_binding && !headers["anthropic-beta"]?.includes("thinking-binding")) return "beta is off";
  if (Object.keys(body).some((key) => !FIELDS.split(" ").includes(key))) return "extra inputs are not permitted";
  if (!(max_tokens > 0) || (model.includes("-4-5") && max_tokens > 64_000)) return "bad max_tokens";
  if (raw.split('"cache_control"').length > 5) return "too many cache marks";
  if (tools?.some(({ input_schema }) => !isPlainRoot(input_schema))) return "bad input_schema";
  if (messages[0].role !== "user" || messages.at(-1).role !== "user") return "must start and end with the user";
  const seen = new Set();
  let open = [];
  for (const { role, content } of messages) {
    if (content.length === 0 || isThought(content.at(-1))) return "a message is empty, or ends in thinking";
    const problem = content.map((block) => blockProblem(block, role, model)).find(Boolean);
    if (problem) return problem;
    const leading = content.slice(0, open.length).map(({ tool_use_id }) => tool_use_id);
    if (String(leading) !== String(open) || typed(content, "tool_result").length !== open.length) return "bad pairing";
    open = typed(content, "tool_use").map(({ id }) => id);
    if (open.some((id) => seen.size === seen.add(id).size)) return "tool_use ids must be unique";
  }
  return seen.size > 0 && !tools ? "tool_use needs tools" : thinkingProblem(body);
}

function eventsOf({ text, calls = [], finish, thought, redacted, cached = 0 }, serial, record) {
  const { model } = record.body;
  record.seal = (thought || redacted) && sign(model, thought ?? "");
  const blocks = [
    redacted && [{ type: "redacted_thinking", data: record.seal }],
    thought && [
      { type: "thinking", thinking: "" },
      { type: "thinking_delta", thinking: thought },
      { type: "signature_delta", signature: record.seal },
    ],
    text && [{ type: "text", text: "" }, ...pieces(text).map((piece) => ({ type: "text_delta", text: piece }))],
    ...calls.map(([name, args], index) => [
      { type: "tool_use", id: `toolu_${serial}_${index}`, name, input: {} },
      ...pieces(typeof args === "string" ? args : JSON.stringify(args)).map((partial_json) => ({
        type: "input_json_delta",
        partial_json,
      })),
    ]),
  ].filter(Boolean);
  const usage = { input_tokens: 95 - cached, cache_creation_input_tokens: 5, cache_read_input_tokens: cached };
  const stop_reason =
    { length: "max_tokens", content_filter: "refusal" }[finish] ?? finish ?? (calls[0] ? "tool_use" : "end_turn");
  return [
    { type: "message_start", message: { id: `msg_${serial}`, model, role: "assistant", content: [], usage } },
    { type: "ping" },
    ...blocks.flatMap(([content_block, ...deltas], index) => [
      { type: "content_block_start", index, content_block },
      ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
      { type: "content_block_stop", index },
    ]),
    { type: "message_delta", delta: { stop_reason, stop_sequence: null }, usage: { output_tokens: 10 } },
    { type: "message_stop" },
  ];
}

/** The root has no /v1, which the gateway must add. */
export const anthropic = { root: "", problemWith, eventsOf };
