import type { Finding } from "../../client/types.ts";
import { findingsOf } from "../../debug/findings/findings.ts";
import type { EventOf, Verdict } from "../../run/events.ts";
import { eventsOf, type Recorded, type RunRecord } from "../../run/record.ts";
import { totalsOf } from "../../run/totals.ts";
import { counted, formatUsd } from "../../text/amounts.ts";
import { clip, firstLine } from "../../text/clip.ts";
import { formatDuration } from "../../text/duration.ts";
import { code } from "../../text/markdown.ts";
import type { Masker } from "../../text/mask.ts";
import { type Command, reply } from "./command.ts";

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

function callLine(
  run: RunRecord,
  { callId, tool, outcome, durationMs, body }: Recorded<"tool.finished">,
  masker: Masker,
): string {
  const decision = eventsOf(run, "approval.decided").find((event) => event.callId === callId);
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

function usageLines(run: RunRecord): string[] {
  const { inputTokens, cachedInputTokens, outputTokens, costUsd } = totalsOf(run);
  const cached = cachedInputTokens ? ` (${cachedInputTokens.toLocaleString("en")} cached)` : "";
  const tokens = `${inputTokens.toLocaleString("en")} in${cached}, ${outputTokens.toLocaleString("en")} out`;
  return [
    `Tokens: ${inputTokens + outputTokens > 0 ? tokens : "not reported"}`,
    `Cost: ${costUsd === null ? "not known" : formatUsd(costUsd)}`,
  ];
}

function account(run: RunRecord, findings: readonly Finding[], masker: Masker): string {
  const [end] = eventsOf(run, "run.ended");
  const calls = eventsOf(run, "tool.finished");
  const failures = eventsOf(run, "model.failed").map(({ failure }) => failure.kind.replace("_", " "));
  const time = formatDuration((end?.at ?? Date.now()) - run.start.at);
  const last = run.events.findLast(({ type }) => type !== "run.resumed");
  const doing =
    last?.type === "approval.requested"
      ? `is waiting for approval of ${code(last.tool)}`
      : last?.type === "tool.started" || last?.type === "task.started"
        ? `is running ${code(last.tool)}`
        : "is running";
  const { name } = eventsOf(run, "model.requested").at(-1)?.model ?? run.start.model;
  const failed = failures.length > 0 ? `, ${failures.length} failed (${[...new Set(failures)].join(", ")})` : "";
  const unlisted = calls.length - MAX_LISTED_CALLS;
  const facts = [
    `Model: ${code(name)}, ${counted(eventsOf(run, "model.requested").length, "call")}${failed}`,
    ...usageLines(run),
    `Run: ${code(run.id)}`,
    calls.length === 0 ? "Tools: none" : unlisted > 0 ? `Tools, after ${counted(unlisted, "earlier call")}:` : "Tools:",
  ];
  return [
    `**${end ? `The last turn ${ENDINGS[end.reason]}` : `This turn ${doing}`}** · ${time}`,
    ...facts,
    ...calls.slice(-MAX_LISTED_CALLS).map((call) => callLine(run, call, masker)),
    // After a list, a line needs a blank one before it, or it would continue the last item.
    `${calls.length > 0 ? "\n" : ""}Findings:${findings.length === 0 ? " none" : ""}`,
    ...findings.map((finding) => `- ${code(finding.code)} ${finding.message}`),
  ].join("\n");
}

export const why: Command = async (invocation) => {
  const { store, arrival, direct, masker } = invocation;
  const run = await store.journal.latest(arrival.conversationKey);
  if (!run) return reply(invocation, "There has been no turn here yet.");
  const guest = arrival.principal.trust === "guest";
  const recentCosts = await store.traces.costsBefore(run.id);
  const findings = findingsOf(run, { recentCosts, masker, discreet: guest || !direct });
  // Why a call failed can name a path or quote a file. Where chats share a conversation, the turn may be another's.
  const elsewhere = !direct && run.start.replyTo.chat !== arrival.replyTo.chat;
  const hidden = elsewhere || (guest && run.start.principal.trust === "member");
  const events = run.events.map((event) => ({ ...event, body: undefined }));
  return reply(invocation, account(hidden ? { ...run, events } : run, findings, masker));
};
