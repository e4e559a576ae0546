import type { LanguageModelV3Message, LanguageModelV3Prompt } from "@ai-sdk/provider";
import { type AssistantMessage, argumentsOf, callsOf, type JsonObject } from "../../run/messages.ts";
import type { ModelRequest } from "../../run/model.ts";
import type { Endpoint } from "../catalogue.ts";
import { resultText, toolName, userText, wireIds } from "../history.ts";
import type { Protocol } from "./protocol.ts";

type Content = Extract<LanguageModelV3Message, { role: "assistant" }>["content"];

/** Joins neighbours of one role: Gemini wants a round's results in one turn, and no two turns of its own in a row. */
function append(prompt: LanguageModelV3Prompt, message: LanguageModelV3Message): void {
  const last = prompt.at(-1);
  if (last?.role === "tool" && message.role === "tool") last.content.push(...message.content);
  else if (last?.role === "assistant" && message.role === "assistant") last.content.push(...message.content);
  else if (message.content.length > 0) prompt.push(message);
}

export function promptOf(request: ModelRequest, endpoint: Endpoint, protocol: Protocol): LanguageModelV3Prompt {
  const { messages, system, rewritten = 0 } = request;
  const isOwn = (message: AssistantMessage): boolean =>
    message.provider?.[endpoint.protocol]?.signer === endpoint.signer;
  const ids = wireIds(messages, endpoint.protocol, isOwn);
  const calls = messages.flatMap((message) => (message.role === "assistant" ? callsOf(message) : []));
  const names = new Map(calls.map(({ id, name }) => [id, toolName(name)]));

  function contentOf(message: AssistantMessage, signed: boolean): Content {
    const content = message.parts.flatMap((part): Content => {
      const own = signed ? ((part.provider?.[endpoint.protocol]?.data ?? {}) as JsonObject) : undefined;
      const data = protocol.replayed ? protocol.replayed(part, message, own) : own;
      const providerOptions = data && { [protocol.vendor]: data };
      if (part.type === "reasoning") return data ? [{ type: "reasoning", text: part.text, providerOptions }] : [];
      if (part.type === "text")
        return part.text.trim() ? [{ type: "text", text: part.text.toWellFormed(), providerOptions }] : [];
      const call = { toolCallId: ids.get(part.id) ?? part.id, toolName: toolName(part.name) };
      return [{ type: "tool-call", ...call, input: argumentsOf(part) ?? {}, providerOptions }];
    });
    // Reasoning is refused without what it led to, which pruning may have taken.
    return content.slice(0, content.findLastIndex(({ type }) => type !== "reasoning") + 1);
  }

  const prompt: LanguageModelV3Prompt = [];
  if (system.trim()) prompt.push({ role: "system", content: system.toWellFormed() });
  if (messages[0]?.role !== "user")
    prompt.push({ role: "user", content: [{ type: "text", text: "(The start of the conversation is left out.)" }] });
  for (const [index, message] of messages.entries()) {
    if (message.role === "user") {
      const images = message.parts
        .filter((part) => part.type === "image")
        .map(({ mime, data }) => ({ type: "file" as const, mediaType: mime, data }));
      append(prompt, { role: "user", content: [{ type: "text", text: userText(message) }, ...images] });
    } else if (message.role === "assistant") {
      const signed = isOwn(message) && !(protocol.signsHistory && index < rewritten);
      append(prompt, { role: "assistant", content: contentOf(message, signed) });
    } else {
      const { callId, outcome } = message;
      const output = { type: outcome === "ok" ? "text" : "error-text", value: resultText(message) } as const;
      const call = { toolCallId: ids.get(callId) ?? callId, toolName: names.get(callId) ?? "unnamed" };
      append(prompt, { role: "tool", content: [{ type: "tool-result", ...call, output }] });
    }
  }
  return prompt;
}
