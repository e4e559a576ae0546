import * as z from "zod/mini";
import {
  type AssistantMessage,
  type ImagePart,
  isObject,
  type TextPart,
  textParts,
  type UserMessage,
} from "../../../run/messages.ts";
import type { FailureKind, ModelFailure, ModelRef } from "../../../run/model.ts";
import { listAt, textAt } from "../../../workspace/picoclaw/messages.ts";
import { UNKNOWN_MODEL } from "../draft.ts";
import type { Gap } from "../gaps.ts";
import { timeOf } from "../source.ts";
import type { Attempted, Content, Place } from "../turns.ts";
import { hasLoss, isLost } from "./loss.ts";

const LOST_TEXT = "[Truncated]";

const Lost = z.custom(isLost);
const Blocks = z.union([z.string(), z.array(z.union([z.looseObject({ type: z.string() }), Lost])), Lost]);
const ROLES = ["user", "assistant", "toolResult", "custom", "hookMessage"];

/** Only what a message cannot do without. Any other field may be missing, new or a mark of loss. */
export const Message = z.looseObject({ role: z.enum(ROLES), content: Blocks });

const inRange = z.number().check(z.gte(0), z.lte(1e12));
const amount = z.catch(z.optional(inRange), undefined);
/** One count that is no number spoils them all, since the rest would pass for the whole. */
const tokens = z.optional(inRange);
const Usage = z.object({
  ...{ input: tokens, output: tokens, cacheRead: tokens, cacheWrite: tokens },
  cost: z.catch(z.optional(z.object({ total: amount })), undefined),
});
const Details = z.object({ exitCode: z.catch(z.optional(z.int()), undefined), durationMs: amount });

const FAILURES: readonly [RegExp, FailureKind][] = [
  [/context.{0,20}(length|window|overflow)|too long|\b413\b/i, "context_overflow"],
  [/\b402\b|billing|credit|insufficient.quota/i, "billing"],
  [/\b40[13]\b|unauthori[sz]ed|api.key/i, "auth"],
  [/\b429\b|rate.limit/i, "rate_limit"],
  [/\b404\b/, "not_found"],
  [/\b408\b|timed?.?out/i, "timeout"],
  [/connection|ECONN|ENOTFOUND|fetch failed|abort/i, "network"],
  [/\b4\d\d\b/, "rejected"],
];

export function failureOf(error: string): ModelFailure {
  const status = /^(?:HTTP )?([45]\d\d)\b/.exec(error)?.[1];
  const kind = status?.startsWith("5") ? "server" : FAILURES.find(([wording]) => wording.test(error))?.[1];
  return { kind: kind ?? "server", status: status ? Number(status) : undefined };
}

export function modelOf(provider: string, id: string): ModelRef {
  return id
    ? { name: provider ? `${provider}/${id}` : id, provider: provider || UNKNOWN_MODEL.provider, id }
    : UNKNOWN_MODEL;
}

/** OpenClaw counts cached tokens apart from `input`, and writes a cost of 0 where it has no price. */
export function spendingIn(usage: unknown): Pick<Attempted, "usage" | "costUsd"> {
  const { input = 0, output = 0, cacheRead = 0, cacheWrite = 0, cost } = Usage.safeParse(usage).data ?? {};
  const inputTokens = input + cacheRead + cacheWrite;
  if (inputTokens + output === 0) return {};
  return {
    usage: {
      inputTokens,
      cachedInputTokens: cacheRead,
      cacheWriteTokens: cacheWrite || undefined,
      outputTokens: output,
    },
    costUsd: cost?.total || undefined,
  };
}

type Part = AssistantMessage["parts"][number] | ImagePart;

function partsOf(block: unknown, gaps: Gap[]): Part[] {
  if (typeof block === "string" || isLost(block)) return textParts(typeof block === "string" ? block : LOST_TEXT);
  if (!isObject(block)) return [];
  const text = (key: string): string => (isLost(block[key]) ? LOST_TEXT : textAt(block, key));
  if (block.type === "text") return textParts(text("text"));
  if (block.type === "thinking") return text("thinking") ? [{ type: "reasoning", text: text("thinking") }] : [];
  if (block.type === "toolCall") {
    const args = JSON.stringify(isObject(block.arguments) && !isLost(block.arguments) ? block.arguments : {});
    return [{ type: "tool_call", id: text("id"), name: text("name") || "unknown", arguments: args }];
  }
  const [mime, data] = [text("mimeType"), text("data")];
  if (block.type === "image" && /^image\/(jpeg|png|gif|webp)$/.test(mime) && /^[\w+/]+=*$/.test(data))
    return [{ type: "image", mime, data }];
  gaps.push("picture");
  return [];
}

function userMessage(parts: readonly Part[]): UserMessage {
  const kept = parts.filter((part): part is TextPart | ImagePart => part.type === "text" || part.type === "image");
  return { role: "user", parts: kept, context: {} };
}

function attemptIn(message: Record<string, unknown>, parts: readonly Part[]): Content {
  const [provider, id, stop] = [textAt(message, "provider"), textAt(message, "model"), textAt(message, "stopReason")];
  if (provider === "openclaw" && (id === "delivery-mirror" || id === "gateway-injected")) return { kind: "other" };
  const attempt = { model: modelOf(provider, id), startedAt: timeOf(message.timestamp), ...spendingIn(message.usage) };
  if (stop === "error" || stop === "aborted") {
    const error = textAt(message, "errorMessage") || `The request ${stop === "error" ? "failed" : "was aborted"}.`;
    return { kind: "failure", ...attempt, failure: failureOf(error), error, aborted: stop === "aborted" };
  }
  const kept = parts.filter((part) => part.type !== "image");
  if (kept.every(({ type }) => type === "reasoning"))
    return { kind: "failure", ...attempt, failure: { kind: "empty" }, error: "It held no text and no tool call." };
  const finish = stop === "length" ? "length" : "stop";
  return { kind: "reply", ...attempt, message: { role: "assistant", parts: kept }, finish };
}

function resultIn(message: Record<string, unknown>, parts: readonly Part[], gaps: Gap[]): Content {
  const { exitCode, durationMs } = Details.safeParse(message.details).data ?? {};
  if (parts.some(({ type }) => type !== "text")) gaps.push("picture");
  return {
    kind: "result",
    callId: textAt(message, "toolCallId"),
    tool: textAt(message, "toolName") || "unknown",
    // To OpenClaw, a command that exits with an error has not failed.
    outcome: message.isError === true || exitCode ? "failed" : "ok",
    text: parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n"),
    reason: exitCode ? `exit code ${exitCode}` : textAt(message, "details.error") || undefined,
    durationMs: durationMs === undefined ? undefined : Math.round(durationMs),
  };
}

export function itemOf(message: Record<string, unknown>): Content & Pick<Place, "run" | "raw" | "gaps"> {
  const gaps: Gap[] = hasLoss(message.content) ? ["lost"] : [];
  const parts = listAt(message, "content").flatMap((block) => partsOf(block, gaps));
  const run = textAt(message, "__openclaw.runId") || /^(.+):user$/.exec(textAt(message, "idempotencyKey"))?.[1];
  const common = { run, raw: message, gaps };
  if (message.role === "user") return { ...common, kind: "user", message: userMessage(parts) };
  if (message.role === "assistant") return { ...common, ...attemptIn(message, parts) };
  if (message.role === "toolResult") return { ...common, ...resultIn(message, parts, gaps) };
  if (parts.length === 0) return { kind: "other" };
  return { ...common, kind: "note", message: { ...userMessage(parts), internal: true } };
}
