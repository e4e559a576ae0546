import { type AssistantMessage, callsOf, type ToolCall, textOf } from "../../run/messages.ts";
import { type Draft, digestOf } from "./draft.ts";
import { type ForeignTurn, type Item, isAnswered, type Step } from "./turns.ts";

type Attempt = Item<"reply" | "failure">;

export const isAttempt = (step: Step): step is Attempt => step.kind === "reply" || step.kind === "failure";

/** Each attempt with what followed it. A result whose reply is lost gets one, since no request may hold it alone. */
function roundsOf(draft: Draft, steps: readonly Step[]): Step[][] {
  const rounds: Step[][] = [[]];
  let open: ToolCall[] = [];
  let standIn: AssistantMessage | undefined;
  for (const step of steps) {
    if (isAttempt(step)) {
      rounds.push([]);
      [open, standIn] = [step.kind === "reply" ? callsOf(step.message) : [], undefined];
    } else if (step.kind === "result") {
      const index = open.findIndex(({ id }) => id === step.callId);
      if (index >= 0) open.splice(index, 1);
      else {
        if (!standIn) {
          standIn = { role: "assistant", parts: [] };
          const { line, index } = step;
          const model = draft.state.start.model;
          rounds.push([{ kind: "reply", line, index, model, message: standIn, finish: "stop" }]);
          open = [];
        }
        standIn.parts.push({ type: "tool_call", id: step.callId, name: step.tool, arguments: "{}" });
        draft.gaps.add("call");
      }
    }
    rounds.at(-1)?.push(step);
  }
  return rounds;
}

function ask(draft: Draft, attempt: Attempt, seed: string, more: boolean): void {
  const { round } = draft.state;
  const { model, usage, costUsd, startedAt = draft.now, at = startedAt } = attempt;
  draft.ask(model, Math.min(startedAt, at));
  const ended = { round, durationMs: Math.max(0, at - startedAt), usage, costUsd };
  const response = JSON.stringify(attempt.raw) ?? "";
  if (usage && costUsd === undefined) draft.gaps.add("price");
  if (attempt.kind === "failure") {
    const { failure, error } = attempt;
    draft.gaps.add("failure");
    draft.add({ type: "model.failed", ...ended, model, failure, more, body: { error, response } }, at);
    return;
  }
  if (!usage) draft.gaps.add("usage");
  const parts = attempt.message.parts.map((part, index) =>
    part.type === "tool_call" ? { ...part, id: digestOf(seed, round, index).slice(0, 9) } : part,
  );
  const message = { ...attempt.message, parts };
  draft.add({ type: "model.replied", ...ended, finish: attempt.finish, body: { message, response } }, at);
}

/** In the order of the calls, as our own runs have them, however they finished. */
function addResults(draft: Draft, { message }: Item<"reply">, results: Item<"result">[]): void {
  const askedAt = draft.now;
  for (const theirs of callsOf(message)) {
    const index = results.findIndex(({ callId }) => callId === theirs.id);
    const [result] = index >= 0 ? results.splice(index, 1) : [];
    const [call] = draft.state.openCalls;
    if (!result || !call) {
      draft.settle(1);
      continue;
    }
    const { outcome, text, reason, durationMs, at = askedAt } = result;
    const ids = { callId: call.id, tool: call.name };
    if (durationMs === undefined) draft.gaps.add("durations");
    const startedAt = durationMs === undefined ? askedAt : Math.max(askedAt, at - durationMs);
    draft.add({ type: "tool.started", ...ids, repeatable: false }, startedAt);
    draft.add({ type: "tool.finished", ...ids, outcome, durationMs, body: { text, reason } }, at);
  }
}

function end(draft: Draft, turn: ForeignTurn): void {
  const last = turn.steps.findLast(isAttempt);
  const { status, reason } = turn.ending ?? {};
  if (last?.kind === "reply" && isAnswered(turn)) draft.end("completed", "answered", textOf(last.message));
  else if (status === "cancelled" || (last?.kind === "failure" && last.aborted))
    draft.end("cancelled", "stopped", "Stopped.");
  else if (status === "completed") draft.end(status, "sent", "");
  else if (last?.kind === "failure") draft.end("failed", "model_failed", last.error);
  else if (reason) draft.end("failed", reason, "The imported file says that this turn failed or ran out of time.");
  else draft.breakOff();
}

/** Writes a foreign turn as our events. `seed` makes its call ids the same every time. */
export function addSteps(draft: Draft, turn: ForeignTurn, seed: string): void {
  const rounds = roundsOf(draft, turn.steps);
  for (const [index, steps] of rounds.entries()) {
    const attempt = steps.find(isAttempt);
    const results = steps.filter((step) => step.kind === "result");
    if (attempt) ask(draft, attempt, seed, index < rounds.length - 1);
    if (attempt?.kind === "reply") addResults(draft, attempt, results);
    for (const step of steps)
      if (step.kind === "user" || step.kind === "note")
        draft.add({ type: "run.steered", messageId: "", body: { input: step.message } }, step.at);
  }
  end(draft, turn);
}
