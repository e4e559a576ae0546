import type { Cause } from "../run/causes.ts";
import type { EndReason, EventOf, RunEnded } from "../run/events.ts";
import { textOf } from "../run/messages.ts";
import type { FailureKind } from "../run/model.ts";
import type { RunState } from "../run/state.ts";
import { clip } from "../text/clip.ts";
import { formatDuration } from "../text/duration.ts";
import { code, fenced } from "../text/markdown.ts";
import { Masker } from "../text/mask.ts";
import { askedIn, standing } from "./failover.ts";

/** An error can be a proxy's whole page. The record keeps all of it; the chat gets its start. */
const MAX_QUOTE_LENGTH = 500;

const CAUSES: Readonly<Record<FailureKind, string>> = {
  auth: "refused the API key. The operator can check `api_keys` for it",
  billing: "reports that its credit is used up",
  rate_limit: "is rate limited",
  timeout: "did not answer in time",
  network: "could not be reached",
  server: "is having trouble",
  empty: "gave an empty reply",
  context_overflow: "cannot fit this turn in its context window",
  not_found: "was not found at its provider",
  rejected: "refused the request",
  unconfigured: "is not set up",
};

function ending(status: RunEnded["status"], reason: EndReason, text: string): RunEnded {
  return { type: "run.ended", status, reason, body: { text } };
}

/** A provider's words go in a code block, where they can become neither markup nor a mention. */
function quoted(text: string): string {
  // Configured secrets are gone already. Others are masked now, since the cut could leave one unrecognisable.
  const shown = clip(new Masker([]).text(text), MAX_QUOTE_LENGTH);
  return fenced(shown);
}

/** What closes the code block that the text breaks off in, if it does. */
function closingFence(text: string): string {
  let open = "";
  for (const [, indent = "", fence = "", rest] of text.matchAll(/^([ >]*)(`{3,}|~{3,})([^`\n]*)$/gm)) {
    if (!open) open = indent + fence;
    else if (!rest?.trim() && fence.startsWith(open.replace(/^[ >]*/, ""))) open = "";
  }
  return open && `\n${open}`;
}

export function answered({ start }: RunState, { body, finish }: EventOf<"model.replied">): RunEnded {
  const notes = {
    length: "\n\n⚠️ This answer was cut off at the `max_tokens` limit.",
    filtered: "\n\n⚠️ The provider's content filter cut this answer short.",
  };
  const text = textOf(body.message);
  // Half an answer is worth reading, but half a summary would take the place of whole turns.
  if (finish !== "stop" && start.trigger.kind === "summary")
    return ending("failed", "model_failed", notes[finish].trim());
  return ending("completed", "answered", finish === "stop" ? text : text + closingFence(text) + notes[finish]);
}

export function modelFailed(state: RunState, failed: EventOf<"model.failed">): RunEnded {
  const { failure, body } = failed;
  const { name } = askedIn(state, failed);
  const others = standing(state)
    .filter((setback) => askedIn(state, setback).name !== name)
    .map((setback) => ` ${code(askedIn(state, setback).name)} ${CAUSES[setback.failure.kind]}.`);
  const before = others.length > 0 ? `\nBefore it:${[...new Set(others)].join("")}` : "";
  const model = name ? `The model ${code(name)}` : "The model";
  const tries = state.retries ? ` I tried ${state.retries + 1} times.` : "";
  const wait = failure.retryAfterMs ? ` It asks for a wait of ${formatDuration(failure.retryAfterMs)}.` : "";
  const text = `⚠️ ${model} ${CAUSES[failure.kind]}.${tries}${wait}\n${quoted(body.error)}${before}`;
  return ending("failed", "model_failed", text);
}

export function commandRan({ start, messages }: RunState): RunEnded {
  const result = messages.at(-1);
  const output = fenced(result ? textOf(result) : "");
  const job = `The job ${code(String(start.body.input.context.job))}`;
  return result?.role === "tool" && result.outcome === "ok"
    ? ending("completed", "answered", `${job} ran:\n${output}`)
    : ending("failed", "command_failed", `⚠️ ${job} failed:\n${output}`);
}

export function outOfTime({ start }: RunState): RunEnded {
  const limit = formatDuration(start.settings.timeLimitMs ?? 0);
  return ending("failed", "time_limit", `⚠️ The task was ended after ${limit} (\`subturn.default_timeout_minutes\`).`);
}

export function nothingToAdd(): RunEnded {
  return ending("completed", "sent", "");
}

/** Each file's refusal has been sent already. */
export function filesRefused(): RunEnded {
  return ending("failed", "files_refused", "");
}

export function outOfRounds(rounds: number): RunEnded {
  const text = `⚠️ I stopped after ${rounds} rounds of tool calls with no answer. Ask me to go on, or raise \`max_tool_iterations\`.`;
  return ending("failed", "round_limit", text);
}

export function crashedTooOften(times: number): RunEnded {
  const text = `⚠️ I was interrupted ${times} times while working on this message, so I have set it aside.`;
  return ending("failed", "resume_limit", text);
}

function whatWasLost(cause: Cause): string {
  switch (cause.kind) {
    case "message":
      return "I was interrupted, and the text of your message is no longer stored. Please send it again.";
    case "job":
      return `The job ${code(cause.job)} was due, but its text is no longer stored. If you still need it, set it up again.`;
    case "result":
      return "A background task has ended, but its result is no longer stored.";
    default:
      return "The task was interrupted, and its text is no longer stored.";
  }
}

/** `begun` are the tools that it had started. Asking again would run them again. */
export function textLost(cause: Cause, begun: readonly string[] = []): RunEnded {
  const effects = begun.length > 0 ? ` I had already started ${[...new Set(begun)].map(code).join(", ")}.` : "";
  return ending("failed", "text_lost", `⚠️ ${whatWasLost(cause)}${effects}`);
}

export function stopped(): RunEnded {
  return ending("cancelled", "stopped", "Stopped.");
}

export function halted({ status, reason, body }: EventOf<"run.halted">): RunEnded {
  return ending(status, reason, body.text);
}
