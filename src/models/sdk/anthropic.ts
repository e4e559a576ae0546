import { type AnthropicLanguageModelOptions, createAnthropic } from "@ai-sdk/anthropic";
import { getModelCapabilities } from "@ai-sdk/anthropic/internal";
import type { LanguageModelV3Prompt } from "@ai-sdk/provider";
import type { JsonObject } from "../../run/messages.ts";
import type { Model, ThinkingLevel } from "../../run/model.ts";
import type { Connection } from "../connection.ts";
import { sdkModel } from "./model.ts";

const BUDGETS = { low: 4096, medium: 16_384, high: 32_000, xhigh: 64_000, adaptive: 16_384 };
const LEAST_BUDGET = 1024;

/** The protocol needs a figure. None is given after a larger one was refused, so it must be modest. */
const MODEST_MAX_TOKENS = 8192;

/** These sign the system prompt and the tools too, which memory and discovery change between requests. */
const SIGNS_PREFIX = /claude-(fable-5-[12]|opus-5-5|sonnet-5-5)/;

const CACHED = { anthropic: { cacheControl: { type: "ephemeral" } } };

const repliesIn = (prompt: LanguageModelV3Prompt) => prompt.filter((message) => message.role === "assistant");

/** With a budget, the tool loop in hand must begin with thinking. Another model's does not, nor does a rewritten one. */
function beganWithoutThinking(prompt: LanguageModelV3Prompt): boolean {
  const replies = repliesIn(prompt);
  const lastAnswer = replies.findLastIndex(({ content }) => content.every(({ type }) => type !== "tool-call"));
  return (replies[lastAnswer + 1]?.content[0]?.type ?? "reasoning") !== "reasoning";
}

function thinkingOf(
  level: ThinkingLevel | undefined,
  id: string,
  maxTokens: number,
  prompt: LanguageModelV3Prompt,
): Pick<AnthropicLanguageModelOptions, "thinking" | "effort"> {
  const { rejectsSamplingParameters: since47, ...model } = getModelCapabilities(id);
  const binding = SIGNS_PREFIX.test(id) && ({ blockBinding: { prefixMismatchBehavior: "drop_block" } } as const);
  if (!level) return binding ? { thinking: binding } : {};
  const adaptive = { type: "adaptive", ...binding } as const;
  if (level === "off") {
    const always = model.rejectsThinkingDisabled && !model.supportsBetweenToolsThinking;
    return always ? { thinking: adaptive, effort: "low" } : { thinking: { type: "disabled" } };
  }
  if (level === "adaptive" && (since47 || id.includes("-4-6"))) return { thinking: adaptive };
  if (level !== "adaptive" && since47) return { thinking: adaptive, effort: level };
  const budgetTokens = Math.min(BUDGETS[level], Math.floor(maxTokens * 0.8));
  const possible = budgetTokens >= LEAST_BUDGET && !beganWithoutThinking(prompt);
  return { thinking: possible ? { type: "enabled", budgetTokens } : { type: "disabled" } };
}

/** Some servers refuse a history with calls in it unless the request declares tools. */
function forbiddenTools(prompt: LanguageModelV3Prompt): JsonObject {
  const parts = repliesIn(prompt).flatMap(({ content }) => content);
  const names = new Set(parts.flatMap((part) => (part.type === "tool-call" ? [part.toolName] : [])));
  const tools = [...names].map((name) => ({ name, input_schema: { type: "object" } }));
  return tools.length > 0 ? { tools, tool_choice: { type: "none" } } : {};
}

export function modelOver(connection: Connection): Model {
  const { id } = connection.ref;
  const { isKnownModel, maxOutputTokens: limit } = getModelCapabilities(id);
  return sdkModel(connection, {
    title: "Anthropic Messages",
    vendor: "anthropic",
    path: "/messages",
    historyField: "messages",
    signsHistory: true,
    create: (settings) => createAnthropic(settings)(id),
    // Other vendors' servers think without signing, and still want their thoughts back.
    replayed: ({ type }, _, own) =>
      type === "reasoning" && own ? (own.redactedData ? own : { signature: "", ...own }) : undefined,
    adapt({ prompt, ...call }, { tools, maxTokens = Math.min(limit, MODEST_MAX_TOKENS) }) {
      const total = isKnownModel ? Math.min(maxTokens, limit) : maxTokens;
      const options = thinkingOf(connection.thinking, id, total, prompt);
      const { type, budgetTokens = 0 }: { type?: string; budgetTokens?: number; blockBinding?: object } =
        options.thinking ?? {};
      if (type === "disabled")
        for (const reply of repliesIn(prompt))
          reply.content = reply.content.filter((part) => part.type !== "reasoning");
      return {
        ...call,
        // One mark keeps the tools and the system prompt, the other all that the next request will repeat.
        prompt: prompt.map((message, index) =>
          message.role === "system" || index === prompt.length - 1 ? { ...message, providerOptions: CACHED } : message,
        ),
        // The SDK adds the budget back.
        maxOutputTokens: total - budgetTokens,
        providerOptions: { anthropic: { ...options, toolStreaming: isKnownModel } },
        fields: tools.length > 0 ? {} : forbiddenTools(prompt),
      };
    },
    knows: ({ type }) => /^(message|content_block)_(start|delta|stop)$/.test(String(type)),
    endsWith: ({ type }) => type === "message_stop",
  });
}
