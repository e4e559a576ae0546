import type {
  LanguageModelV3FinishReason,
  LanguageModelV3StreamPart,
  SharedV3ProviderMetadata,
} from "@ai-sdk/provider";
import { newCallId } from "../../run/ids.ts";
import {
  type AssistantMessage,
  callsOf,
  type JsonObject,
  type ReasoningPart,
  type TextPart,
  textOf,
} from "../../run/messages.ts";
import type { FinishReason, Usage } from "../../run/model.ts";
import type { Endpoint } from "../catalogue.ts";
import { brokenOff, emptyReply, ModelError } from "../failures.ts";
import { toolName } from "../history.ts";
import type { Protocol } from "./protocol.ts";

const FINISHES: Readonly<Record<string, FinishReason>> = { length: "length", "content-filter": "filtered" };

/** Puts a reply together from the SDK's stream. Each part keeps the SDK's metadata, to be handed back with it. */
export class ReplyBuilder {
  usage?: Usage;
  readonly #message: AssistantMessage;
  readonly #blocks = new Map<string, TextPart | ReasoningPart>();
  #finish?: LanguageModelV3FinishReason;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly protocol: Protocol,
  ) {
    this.#message = { role: "assistant", parts: [], provider: { [endpoint.protocol]: { signer: endpoint.signer } } };
  }

  readonly textSoFar = (): string => textOf(this.#message);

  /** Throws what the SDK could not read. */
  add(piece: LanguageModelV3StreamPart): void {
    switch (piece.type) {
      case "text-start":
      case "text-delta":
      case "text-end":
      case "reasoning-start":
      case "reasoning-delta":
      case "reasoning-end": {
        const block = this.#block(piece.type.startsWith("text") ? "text" : "reasoning", piece.id);
        if ("delta" in piece) block.text += piece.delta;
        this.#keep(block, piece.providerMetadata);
        return;
      }
      case "tool-call": {
        if (piece.providerExecuted) return;
        const call = { type: "tool_call" as const, id: newCallId(), name: toolName(piece.toolName) };
        const part = {
          ...call,
          arguments: piece.input,
          provider: { [this.endpoint.protocol]: { id: piece.toolCallId } },
        };
        this.#keep(part, piece.providerMetadata);
        this.#message.parts.push(part);
        return;
      }
      case "finish": {
        this.#finish = piece.finishReason;
        const { total, cacheRead: cachedInputTokens = 0, cacheWrite } = piece.usage.inputTokens;
        const outputTokens = piece.usage.outputTokens.total ?? 0;
        if (total !== undefined && total + outputTokens > 0)
          this.usage = {
            inputTokens: total,
            cachedInputTokens,
            cacheWriteTokens: cacheWrite || undefined,
            outputTokens,
          };
        return;
      }
      case "error":
        throw piece.error;
    }
  }

  /** Throws a ModelError unless the model ended as it meant to, with something to show. */
  reply(): { message: AssistantMessage; finish: FinishReason } {
    const { unified = "other", raw } = this.#finish ?? {};
    if (raw && (unified === "error" || unified === "other")) throw brokenOff(raw);
    const finish = FINISHES[unified] ?? "stop";
    if (this.textSoFar().trim() || callsOf(this.#message).length > 0) return { message: this.#message, finish };
    if (raw === "model_context_window_exceeded")
      throw new ModelError({ kind: "context_overflow" }, "The context window was full before it wrote anything.");
    throw emptyReply(finish);
  }

  #block(type: "text" | "reasoning", id: string): TextPart | ReasoningPart {
    const open = this.#blocks.get(type + id);
    if (open) return open;
    const block = { type, text: (type === "text" && this.textSoFar() && this.protocol.textSeparator) || "" };
    this.#blocks.set(type + id, block);
    this.#message.parts.push(block);
    return block;
  }

  #keep(part: AssistantMessage["parts"][number], metadata: SharedV3ProviderMetadata | undefined): void {
    const more = metadata?.[this.protocol.vendor] as JsonObject | undefined;
    if (!more) return;
    const kept = part.provider?.[this.endpoint.protocol];
    part.provider = { [this.endpoint.protocol]: { ...kept, data: { ...(kept?.data as JsonObject), ...more } } };
  }
}
