import {
  type AssistantMessage,
  argumentsOf,
  callsOf,
  type Message,
  type ToolCall,
  textOf,
} from "../../run/messages.ts";
import type { ModelRequest } from "../../run/model.ts";
import type { Endpoint } from "../catalogue.ts";

export const PROTOCOL = "chat-completions";

const DEFAULT_TEMPERATURE = 0.7;
const REASONING_MODEL = /(^|\/)(o\d|gpt-[5-9])/;

function temperatureFor(id: string, configured: number | undefined): number | undefined {
  if (/kimi/i.test(id) && /k2/i.test(id)) return 1;
  return configured ?? (REASONING_MODEL.test(id) ? undefined : DEFAULT_TEMPERATURE);
}

/** The provider's own id where possible, since reasoning signatures refer to it; ours where it is missing or reused. */
function wireIds(messages: readonly Message[], provider: string): Map<string, string> {
  const ids = new Map<string, string>();
  const used = new Set<string>();
  for (const message of messages) {
    if (message.role !== "assistant") continue;
    for (const call of callsOf(message)) {
      const theirs = message.provider?.[PROTOCOL]?.from === provider ? call.provider?.[PROTOCOL]?.id : undefined;
      const id = typeof theirs === "string" && !used.has(theirs) ? theirs : call.id;
      used.add(id);
      ids.set(call.id, id);
    }
  }
  return ids;
}

function wireCall(call: ToolCall, id: string | undefined): object {
  // Some servers refuse a whole request over one old call whose arguments do not parse.
  const args = call.arguments.trim() && argumentsOf(call) ? call.arguments : "{}";
  return {
    id,
    type: "function",
    function: { name: call.name, arguments: args },
    extra_content: call.provider?.[PROTOCOL]?.extra_content,
  };
}

/** Reasoning goes back in the field that it came in, and only to the provider that wrote it: others refuse the field. */
function wireReasoning(message: AssistantMessage, provider: string): object {
  const { from, field, details } = message.provider?.[PROTOCOL] ?? {};
  const text = message.parts.find((part) => part.type === "reasoning")?.text;
  return {
    ...(provider === "deepseek" && { reasoning_content: "" }),
    ...(from === provider && { reasoning_details: details, ...(typeof field === "string" && { [field]: text }) }),
  };
}

/** `role` comes first in each, because the store cuts requests there to share them. */
function wireMessage(message: Message, ids: ReadonlyMap<string, string>, provider: string): object {
  const text = textOf(message).toWellFormed();
  switch (message.role) {
    case "user": {
      const words = `${text}\n\n<runtime_context>${JSON.stringify(message.context)}</runtime_context>`;
      const images = message.parts
        .filter((part) => part.type === "image")
        .map(({ mime, data }) => ({ type: "image_url", image_url: { url: `data:${mime};base64,${data}` } }));
      return { role: "user", content: images.length > 0 ? [{ type: "text", text: words }, ...images] : words };
    }
    case "tool": {
      const content = message.outcome === "ok" ? text || "(empty)" : `Error: ${text}`;
      return { role: "tool", tool_call_id: ids.get(message.callId), content };
    }
    case "assistant": {
      const calls = callsOf(message).map((call) => wireCall(call, ids.get(call.id)));
      return {
        role: "assistant",
        content: text,
        ...wireReasoning(message, provider),
        ...(calls.length > 0 && { tool_calls: calls }),
      };
    }
  }
}

/** Steering puts a person's message right after a tool's result, an order that Mistral refuses. */
function bridge(before: Message | undefined, message: Message, provider: string): object[] {
  const needed = provider === "mistral" && before?.role === "tool" && message.role === "user";
  return needed ? [{ role: "assistant", content: "(A new message has come in.)" }] : [];
}

export function requestBody({ ref, maxTokensField, extraBody }: Endpoint, request: ModelRequest): string {
  const ids = wireIds(request.messages, ref.provider);
  const tools = request.tools.map((tool) => ({ type: "function", function: tool }));
  return JSON.stringify({
    model: ref.id,
    stream: true,
    stream_options: { include_usage: true },
    [maxTokensField ??
      (REASONING_MODEL.test(ref.id) || ref.id.includes("glm") ? "max_completion_tokens" : "max_tokens")]:
      request.maxTokens,
    temperature: temperatureFor(ref.id, request.temperature),
    ...(ref.provider === "minimax" && { reasoning_split: true }),
    ...(tools.length > 0 && { tools }),
    messages: [
      { role: "system", content: request.system },
      ...request.messages.flatMap((message, index) => [
        ...bridge(request.messages[index - 1], message, ref.provider),
        wireMessage(message, ids, ref.provider),
      ]),
    ],
    ...extraBody,
  });
}
