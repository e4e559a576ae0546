import { turnOf } from "../../agent/context.ts";
import { summaryPart } from "../../agent/prompt.ts";
import type { EventOf, Origin } from "../../run/events.ts";
import { callsOf, sizeOf, type Turn } from "../../run/messages.ts";
import type { Address } from "../../run/principal.ts";
import { escapeControls } from "../../text/controls.ts";
import { blankStart, Draft, digestOf, type ImportedRun, unknownTool } from "./draft.ts";
import type { Gap } from "./gaps.ts";
import { addSteps, isAttempt } from "./steps.ts";
import type { ForeignTurn, Item } from "./turns.ts";

export interface ForeignSession {
  format: Origin["format"];
  turns: ForeignTurn[];
  /** Those of every turn. */
  gaps: Gap[];
  /** Whom it was with, for display and for `picoclaw forget`. */
  place?: Address;
}

/** Every request repeats its history, so without a bound the cost would grow with the square of a session's length. */
const MAX_HISTORY_TURNS = 50;
const MAX_HISTORY_BYTES = 400_000;

/** What the model had of the session before a turn. */
class Context {
  summary = "";
  /** Of the item with which the real context begins. */
  #from = 0;
  #dropped = -1;
  #turns: { turn: Turn; last: number; bytes: number }[] = [];

  get history(): Turn[] {
    return this.#turns.map(({ turn }) => turn);
  }

  get shortened(): boolean {
    return this.#dropped >= this.#from;
  }

  add(turn: Turn, last: number): void {
    this.#turns.push({ turn, last, bytes: sizeOf(turn) });
    const tooLarge = (): boolean => this.#turns.reduce((sum, { bytes }) => sum + bytes, 0) > MAX_HISTORY_BYTES;
    while (this.#turns.length > MAX_HISTORY_TURNS || (this.#turns.length > 1 && tooLarge()))
      this.#dropped = this.#turns.shift()?.last ?? -1;
  }

  cut({ keepFrom, summary = "" }: Item<"cut">): void {
    this.#turns = this.#turns.filter(({ last }) => last >= keepFrom);
    this.#from = keepFrom;
    this.summary = summary;
  }
}

function toolsOf(turn: ForeignTurn, history: readonly Turn[], gaps: Set<Gap>): EventOf<"run.started">["body"]["tools"] {
  const earlier = history.flat().flatMap((message) => (message.role === "assistant" ? callsOf(message) : []));
  const called = turn.steps.flatMap((step) => (step.kind === "reply" ? callsOf(step.message) : []));
  const ids = new Set(called.map(({ id }) => id));
  const answered = turn.steps.filter((step) => step.kind === "result").filter(({ callId }) => !ids.has(callId));
  if (!turn.offered) gaps.add("offered");
  const names = [
    ...(turn.offered ?? earlier.map(({ name }) => name)),
    // A fork can reuse the result only of a tool that is on offer.
    ...called.map(({ name }) => name),
    ...answered.map(({ tool }) => tool),
  ];
  return [...new Set(names)].map((name) => {
    const known = turn.definitions?.find((tool) => tool.name === name);
    if (!known) gaps.add("schemas");
    return known ?? unknownTool(name);
  });
}

function draftOf(session: ForeignSession, turn: ForeignTurn, context: Context, at: number): Draft {
  const { history, summary, shortened } = context;
  const gaps = new Set<Gap>(["requests", ...session.gaps, ...turn.gaps]);
  if (!turn.prompt) gaps.add("prompt");
  if (!turn.input) gaps.add("question");
  if (shortened) gaps.add("history");
  if (summary) gaps.add("summary");
  const blank = blankStart(at);
  const { channel, chat } = session.place ?? blank.replyTo;
  const attempts = turn.steps.filter(isAttempt);
  const tools = toolsOf(turn, history, gaps);
  const start: EventOf<"run.started"> = {
    ...blank,
    agentId: escapeControls(turn.agentId || blank.agentId),
    replyTo: { channel: escapeControls(channel), chat: escapeControls(chat) },
    model: attempts[0]?.model ?? blank.model,
    settings: {
      ...blank.settings,
      maxRounds: blank.settings.maxRounds + attempts.length,
      maxTokens: attempts.reduce(
        (most, { usage }) => Math.max(most, usage?.outputTokens ?? 0),
        blank.settings.maxTokens,
      ),
    },
    offered: tools.map(({ name }) => name),
    abridged: shortened || summary !== "" || undefined,
    body: {
      ...blank.body,
      tools,
      prompt: [...(turn.prompt ? [turn.prompt] : []), ...(summary ? [summaryPart(summary)] : [])],
      history,
      input: turn.input ?? blank.body.input,
    },
  };
  return new Draft(start, gaps);
}

/** One run a turn, each made only when it is asked for. `damagedFrom` is the first line that could not be read. */
export function* runsOf(session: ForeignSession, damagedFrom: number): Generator<ImportedRun> {
  const { format, turns, place } = session;
  const context = new Context();
  let previous = { digest: digestOf(place), at: 0 };
  for (const [index, turn] of turns.entries()) {
    for (const item of turn.before) item.kind === "cut" ? context.cut(item) : context.add([item.message], item.index);
    const { at } = turn.first;
    // With no time of its own, only what came before tells a turn from another in the same words.
    const digest = digestOf(format, at ?? previous.digest, turn.identity);
    const draft = draftOf(session, turn, context, at ?? previous.at);
    if (damagedFrom < (turns[index + 1]?.first.line ?? Number.POSITIVE_INFINITY)) draft.gaps.add("damaged");
    addSteps(draft, turn, digest);
    context.add(turnOf(draft.state) ?? [], turn.last);
    previous = { digest, at: draft.now };
    yield draft.finished(`run-${digestOf(digest, draft.state.end?.reason)}`, { format, run: turn.run }, turn.entries);
  }
}
