import { hasHistory } from "../run/causes.ts";
import { type Turn, textOf, textParts, unanswered, withoutResults } from "../run/messages.ts";
import { faultsRequest, type ModelRequest } from "../run/model.ts";
import { isOffered, type RunState } from "../run/state.ts";
import { systemPrompt } from "./prompt.ts";
import { alternating, pruned } from "./pruning.ts";

export function requestOf(state: RunState): ModelRequest {
  const { start, history, messages, maxTokens } = state;
  const earlier = alternating(history.flatMap(pruned));
  const whole = start.body.history.reduce((count, turn) => count + turn.length, 0);
  return {
    system: systemPrompt(start.body.prompt),
    messages: [...earlier, ...messages],
    rewritten: start.abridged || earlier.length !== whole ? earlier.length : undefined,
    tools: start.discovery ? start.body.tools.filter(({ name }) => isOffered(state, name)) : start.body.tools,
    maxTokens,
    temperature: start.settings.temperature,
    thinking: start.settings.thinking,
  };
}

/** What an ended run adds to its conversation's history, if anything. */
export function turnOf({ start, spawned, messages, end, failure }: RunState): Turn | undefined {
  // Only the result of a task that it has spawned could come back to it.
  if (!hasHistory(start.trigger) && !spawned) return undefined;
  if (!end || end.reason === "answered") return messages;
  if (end.reason === "sent") return [...messages, { role: "assistant", parts: textParts("(Sent.)") }];
  if (end.reason === "text_lost") return undefined;
  // A message that the provider refused would be refused again in every later turn.
  const refused = failure && faultsRequest(failure.failure.kind);
  if (refused && messages.length === 1) return undefined;
  // What the tools returned may be what was refused, and so may a message that came in meanwhile.
  const kept = refused
    ? withoutResults(messages).filter(({ role }, index) => index === 0 || role !== "user")
    : messages;
  return unanswered(kept, end.reason);
}

/** The question and the answer alone: what everyone in the chat could read anyway. */
export function visiblePart(turn: Turn): Turn {
  const [question] = turn;
  const answer = turn.at(-1);
  if (question?.role !== "user" || !answer) return [];
  const asked = question.internal
    ? { ...question, parts: textParts("(A background task has ended.)"), context: {} }
    : question;
  return [asked, { role: "assistant", parts: textParts(textOf(answer)) }];
}
