import type { IncomingHttpHeaders } from "node:http";
import { isObject } from "../run/messages.ts";
import type { FailureKind, ModelFailure } from "../run/model.ts";
import { parsedJson } from "../text/json.ts";

/** Thrown inside this room; `Model.complete` turns it into a result. */
export class ModelError extends Error {
  constructor(
    readonly failure: ModelFailure,
    message: string,
  ) {
    super(message);
  }
}

// Servers share no code for this one, so it alone is known by its wording, and only in a server's own error.
const OVERFLOW =
  /context_length_exceeded|exceed_context_size|maximum context length|context size has been exceeded|exceeds the (available )?context|prompt is too long/i;

const OVER_MAX_TOKENS =
  /max_(completion_)?tokens\b.{0,80}(too large|range|less than|greater than|maximum|exceed)|\b[1-9]\d{0,9} (in the (completion|output)\b|output tokens)/i;

function kindOf(status: number, code: string, message: string): FailureKind {
  if (status === 401 || status === 403) return "auth";
  if (status === 402 || code.includes("insufficient_quota")) return "billing";
  if (status === 429) return "rate_limit";
  if (status === 413 || OVERFLOW.test(`${code} ${message}`)) return "context_overflow";
  if (status === 408) return "timeout";
  return status === 409 || status >= 500 ? "server" : "rejected";
}

export function retryAfterMs(headers: IncomingHttpHeaders, now: number): number | undefined {
  const after = headers["retry-after"] ?? "";
  const readings = [
    Number.parseFloat(String(headers["retry-after-ms"])),
    after ? Number(after) * 1000 : Number.NaN,
    Date.parse(after) - now,
  ];
  const ms = readings.find(Number.isFinite);
  return ms === undefined ? undefined : Math.max(0, Math.ceil(ms));
}

/** OpenAI nests an object under `error`, Ollama puts text there, vLLM nests nothing and Gemini wraps it in a list. */
function detailsOf(body: unknown): { message: string; code: string; status?: number } {
  const [outer] = [body].flat();
  const error = isObject(outer) ? (outer.error ?? outer) : outer;
  if (!isObject(error)) return { message: String(error ?? ""), code: "" };
  // OpenRouter says only "Provider returned error", and keeps the provider's own words beside it.
  const passedOn = isObject(error.metadata) && typeof error.metadata.raw === "string" ? `: ${error.metadata.raw}` : "";
  const message = typeof error.message === "string" ? error.message + passedOn : JSON.stringify(error);
  const status = typeof error.code === "number" && error.code >= 400 && error.code < 600 ? error.code : undefined;
  return { message, code: `${error.code} ${error.type}`, status };
}

export function refusal(status: number, headers: IncomingHttpHeaders, text: string): ModelError {
  const body = parsedJson(text);
  // A proxy's error page is quoted as it is.
  const { message, code } = detailsOf(body === undefined ? text : body);
  const failure = {
    kind: kindOf(status, code, message),
    status,
    retryAfterMs: retryAfterMs(headers, Date.now()),
    ...((status === 400 || status === 422) && OVER_MAX_TOKENS.test(message) && { overMaxTokens: true }),
  };
  return new ModelError(failure, `HTTP ${status}${message.trim() && `: ${message.trim()}`}`);
}

/** An error inside a response that began with 200. */
export function streamedError(event: unknown): ModelError {
  const { message, code, status } = detailsOf(event);
  return new ModelError({ kind: kindOf(status ?? 500, code, message), status }, message);
}
