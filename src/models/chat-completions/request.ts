import {
  type AssistantMessage,
  argumentsOf,
  callsOf,
  type Json,
  type Message,
  type ToolCall,
  textOf,
} from "../../run/messages.ts";
import type { ModelRequest } from "../../run/model.ts";
import type { Endpoint } from "../catalogue.ts";
import { importedSignature, resultText, toolName, userText, wireIds } from "../history.ts";
import { thinkingFields } from "./thinking.ts";

export const PROTOCOL = "chat-completions";

const DEFAULT_TEMPERATURE = 0.7;
const REASONING_MODEL = /(^|\/)(o\d|gpt-[5-9])/;

/** These refuse a history in which a turn lacks `reasoning_content`. Each has the least that it takes for one. */
const NO_REASONING: Readonly<Record<string, string>> = { deepseek: "", moonshot: " ", mimo: " " };

function temperatureFor({ ref: { id }, thinking = "off" }: Endpoint, configured?: number): number | undefined {
  if (/kimi/i.test(id) && /k2/i.test(id)) return 1;
  const mayRefuse = REASONING_MODEL.test(id) || id.includes("claude") || thinking !== "off";
  return configured ?? (mayRefuse ? undefined : DEFAULT_TEMPERATURE);
}

/** Older records name only the provider. */
function isOwn(message: AssistantMessage, { ref, signer }: Endpoint): boolean {
  const data = message.provider?.[PROTOCOL];
  return data?.signer ? data.signer === signer : data?.from === ref.provider;
}

/** Gemini wants a signature on the first call of a round. Other servers may refuse the field. */
function extraContent(message: AssistantMessage, call: ToolCall, endpoint: Endpoint): Json | undefined {
  const own = isOwn(message, endpoint) ? call.provider?.[PROTOCOL]?.extra_content : undefined;
  const { id, provider } = endpoint.ref;
  if (own || !id.includes("gemini") || provider === "openrouter") return own;
  const first = call === callsOf(message)[0];
  const signature = importedSignature(message, call) ?? (first && "skip_thought_signature_validator");
  return signature ? { google: { thought_signature: signature } } : undefined;
}

/** Reasoning goes back in the field that it came in, and only to the model that wrote it: others refuse the field. */
function wireReasoning(message: AssistantMessage, endpoint: Endpoint, rewritten: boolean): object {
  const { field, details } = message.provider?.[PROTOCOL] ?? {};
  const text = message.parts.find((part) => part.type === "reasoning")?.text;
  const { ref, base } = endpoint;
  const filler = NO_REASONING[base.includes("//api.deepseek.com") ? "deepseek" : ref.provider];
  // Claude's signatures cover the history before them.
  const holds = isOwn(message, endpoint) && !(rewritten && ref.id.includes("claude"));
  return {
    ...(holds && { reasoning_details: details, ...(typeof field === "string" && { [field]: text }) }),
    ...(filler !== undefined && { reasoning_content: text || filler }),
  };
}

/** `role` comes first in each, because the store cuts requests there to share them. */
function wireMessage(message: Message, ids: Map<string, string>, endpoint: Endpoint, rewritten: boolean): object {
  switch (message.role) {
    case "user": {
      const text = userText(message);
      const images = message.parts
        .filter((part) => part.type === "image")
        .map(({ mime, data }) => ({ type: "image_url", image_url: { url: `data:${mime};base64,${data}` } }));
      return { role: "user", content: images.length > 0 ? [{ type: "text", text }, ...images] : text };
    }
    case "tool":
      return { role: "tool", tool_call_id: ids.get(message.callId), content: resultText(message) };
    case "assistant": {
      const calls = callsOf(message).map((call) => ({
        id: ids.get(call.id),
        type: "function",
        function: {
          name: toolName(call.name),
          // Some servers refuse a whole request over one old call whose arguments do not parse.
          arguments: call.arguments.trim() && argumentsOf(call) ? call.arguments : "{}",
        },
        extra_content: extraContent(message, call, endpoint),
      }));
      return {
        role: "assistant",
        content: textOf(message).toWellFormed(),
        ...wireReasoning(message, endpoint, rewritten),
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

export function requestBody(endpoint: Endpoint, request: ModelRequest): string {
  const { ref, maxTokensField, extraBody } = endpoint;
  const ids = wireIds(request.messages, PROTOCOL, (message) => isOwn(message, endpoint));
  const tools = request.tools.map((tool) => ({ type: "function", function: tool }));
  return JSON.stringify({
    model: ref.id,
    stream: true,
    stream_options: { include_usage: true },
    [maxTokensField ??
      (REASONING_MODEL.test(ref.id) || ref.id.includes("glm") ? "max_completion_tokens" : "max_tokens")]:
      request.maxTokens,
    temperature: temperatureFor(endpoint, request.temperature),
    ...(ref.provider === "minimax" && { reasoning_split: true }),
    ...thinkingFields(endpoint, tools.length > 0),
    ...(tools.length > 0 && { tools }),
    messages: [
      { role: "system", content: request.system.toWellFormed() },
      ...request.messages.flatMap((message, index) => [
        ...bridge(request.messages[index - 1], message, ref.provider),
        wireMessage(message, ids, endpoint, index < (request.rewritten ?? 0)),
      ]),
    ],
    ...extraBody,
  });
}
