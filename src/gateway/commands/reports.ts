import type { EventOf, RunEvent, Verdict } from "../../run/events.ts";
import type { StoredRun } from "../../store/journal.ts";
import { counted } from "../../text/amounts.ts";
import { clip, firstLine } from "../../text/clip.ts";
import { formatDuration } from "../../text/duration.ts";
import { code } from "../../text/markdown.ts";
import type { Masker } from "../../text/mask.ts";
import { BYTES_PER_TOKEN, historyBytes } from "../agents/limits.ts";
import { type Command, reply, typed } from "./command.ts";

/** Whose text may be gone. */
type Recorded<Type extends RunEvent["type"]> = Omit<EventOf<Type>, "body"> & Partial<EventOf<Type>>;

const MAX_LISTED_CALLS = 30;

const ENDINGS: Readonly<Record<EventOf<"run.ended">["reason"], string>> = {
  answered: "was answered",
  sent: "was answered",
  files_refused: "ended as its files were refused",
  model_failed: "failed at the model",
  round_limit: "reached the limit of tool rounds",
  resume_limit: "was interrupted too often",
  text_lost: "was interrupted, and its text was lost",
  time_limit: "ran out of time",
  command_failed: "failed at its command",
  cost_limit: "reached a cost limit",
  replay_refused: "was refused a step",
  unfinished: "was cut off",
  stopped: "was stopped",
};

const VERDICTS: Readonly<Partial<Record<Verdict, string>>> = { approved: "approved", denied: "denied" };

function all<Type extends RunEvent["type"]>({ events }: StoredRun, type: Type): Recorded<Type>[] {
  return events.filter((event) => event.type === type) as Recorded<Type>[];
}

function callLine(
  run: StoredRun,
  { callId, tool, outcome, durationMs, body }: Recorded<"tool.finished">,
  masker: Masker,
): string {
  const decision = all(run, "approval.decided").find((event) => event.callId === callId);
  const reason = body ? clip(firstLine(masker.text(body.reason ?? body.text)), 120) : outcome;
  return [
    `- ${outcome === "ok" ? "✓" : "✗"} ${code(tool)}`,
    durationMs !== undefined && formatDuration(durationMs),
    outcome !== "ok" && code(reason || outcome),
    decision?.by && `${VERDICTS[decision.verdict]} by ${code(decision.by)}`,
  ]
    .filter(Boolean)
    .join(" · ");
}

function tokensLine(run: StoredRun): string {
  const usages = [...all(run, "model.replied"), ...all(run, "model.failed")].flatMap(({ usage }) => usage ?? []);
  if (usages.length === 0) return "Tokens: not reported";
  const sum = (key: keyof (typeof usages)[number]): number =>
    usages.reduce((total, usage) => total + (usage[key] ?? 0), 0);
  const cached = sum("cachedInputTokens") ? ` (${sum("cachedInputTokens").toLocaleString("en")} cached)` : "";
  return `Tokens: ${sum("inputTokens").toLocaleString("en")} in${cached}, ${sum("outputTokens").toLocaleString("en")} out`;
}

function account(run: StoredRun, masker: Masker): string {
  const [end] = all(run, "run.ended");
  const calls = all(run, "tool.finished");
  const failures = all(run, "model.failed").map(({ failure }) => failure.kind.replace("_", " "));
  const time = formatDuration((end?.at ?? Date.now()) - run.start.at);
  const last = run.events.findLast(({ type }) => type !== "run.resumed");
  const doing =
    last?.type === "approval.requested"
      ? `is waiting for approval of ${code(last.tool)}`
      : last?.type === "tool.started" || last?.type === "task.started"
        ? `is running ${code(last.tool)}`
        : "is running";
  const { name } = all(run, "model.requested").at(-1)?.model ?? run.start.model;
  const failed = failures.length > 0 ? `, ${failures.length} failed (${[...new Set(failures)].join(", ")})` : "";
  const unlisted = calls.length - MAX_LISTED_CALLS;
  const facts = [
    `Model: ${code(name)}, ${counted(all(run, "model.requested").length, "call")}${failed}`,
    tokensLine(run),
    `Run: ${code(run.id)}`,
    calls.length === 0 ? "Tools: none" : unlisted > 0 ? `Tools, after ${counted(unlisted, "earlier call")}:` : "Tools:",
  ];
  return [
    `**${end ? `The last turn ${ENDINGS[end.reason]}` : `This turn ${doing}`}** · ${time}`,
    ...facts,
    ...calls.slice(-MAX_LISTED_CALLS).map((call) => callLine(run, call, masker)),
  ].join("\n");
}

export const why: Command = async (invocation) => {
  const { store, arrival, masker } = invocation;
  const run = await store.journal.latest(arrival.conversationKey);
  if (!run) return reply(invocation, "There has been no turn here yet.");
  // Why a member's call failed can name a path or quote a file.
  const hidden = arrival.principal.trust === "guest" && run.start.principal.trust === "member";
  const events = run.events.map((event) => ({ ...event, body: undefined }));
  return reply(invocation, account(hidden ? { ...run, whole: false, events } : run, masker));
};

export const context: Command = async (invocation) => {
  const { store, arrival, roster, channel } = invocation;
  const room = historyBytes(roster.config);
  const { turns = [], summary } = (await store.conversations.history(arrival.conversationKey, room)) ?? {};
  if (turns.length === 0 && !summary) return reply(invocation, "This conversation is empty.");
  const run = await store.journal.latest(arrival.conversationKey);
  const tokens = (bytes: number): string => Math.round(bytes / BYTES_PER_TOKEN).toLocaleString("en");
  const bytes = turns.reduce((sum, turn) => sum + turn.bytes, Buffer.byteLength(summary?.text ?? ""));
  const usage = run && all(run, "model.replied").at(-1)?.usage;
  const lines = [
    `The model is given ${summary ? "a summary and " : ""}${counted(turns.length, "earlier turn")}: about ${tokens(bytes)} of the ${tokens(room)} tokens kept for history (${Math.round((100 * bytes) / room)}%).`,
    usage && `Its last request came to ${counted(usage.inputTokens, "token")}, with the prompt and the tools.`,
    `As it grows, the oldest turns are summarised. ${typed(channel, "clear")} starts afresh.`,
  ];
  return reply(invocation, lines.filter(Boolean).join("\n"));
};
