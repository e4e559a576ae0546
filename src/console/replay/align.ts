import { diffArrays } from "diff";
import type { RunDiff, ToolCallDiff, Trace, TraceCall } from "../../client/types.ts";
import { indented } from "../ui/code.tsx";
import { attemptState, excerpt, size, stateOf } from "../ui/format.ts";

/** One run's side of a line. */
export interface Cell {
  title: string;
  state?: string;
  /** By what each is. */
  texts: Record<string, string>;
}

export interface Line {
  /** `Given`, a step, or `Outcome`. */
  group: string;
  calls?: Paired;
  label: string;
  a?: Cell;
  b?: Cell;
  differs: boolean;
}

type Pair = readonly [Trace, Trace];

const stored = (text: string | null, bytes: number | null): string =>
  text === null ? `(${size(bytes)}, not stored)` : indented(text);

function line(group: string, label: string, [a, b]: (Cell | undefined)[]): Line {
  return { group, label, a, b, differs: JSON.stringify(a) !== JSON.stringify(b) };
}

const textCell = (name: string, text: string): Cell => ({ title: excerpt(text, 120), texts: { [name]: text } });

function given(traces: Pair, diff: RunDiff): Line[] {
  const both = (label: string, cell: (trace: Trace) => Cell | undefined): Line =>
    line("Given", label, traces.map(cell));
  const parts = diff.prompt.parts.map((name) =>
    both(`Prompt: ${name}`, ({ prompt }) => {
      const part = prompt.find((each) => each.name === name);
      return part && { title: `${part.source}, ${size(part.bytes)}`, texts: { Text: part.text ?? "" } };
    }),
  );
  const whole = ({ prompt }: Trace): Cell => ({
    title: prompt.map(({ name }) => name).join(", "),
    texts: Object.fromEntries(prompt.map(({ name, text, bytes }) => [name, text ?? stored(null, bytes)])),
  });
  return [
    both("Model", ({ run }) => ({ title: `${run.provider}/${run.model}`, texts: {} })),
    ...(parts.length > 0 ? parts : [both("Prompt", whole)]),
    both("Context", ({ runtimeContext }) => ({
      title: Object.keys(runtimeContext ?? {}).join(", "),
      texts: { JSON: JSON.stringify(runtimeContext, null, 2) },
    })),
    both("Question", ({ run }) => textCell("Text", run.question ?? "(not stored)")),
  ];
}

function replyCell({ attempts, calls, run }: Trace, step: number): Cell | undefined {
  const tries = attempts.filter((each) => each.step === step);
  const last = tries.at(-1);
  if (!last) return undefined;
  const called = calls.filter((each) => each.step === step).map(({ name }) => name);
  const texts = {
    "Failed attempts": tries.flatMap(({ model, error }) => (error ? `${model}: ${error}` : [])).join("\n"),
    Reasoning: last.reasoning,
    // An answer has its own line.
    Text: called.length > 0 && last.text,
  };
  return {
    title: called.length > 0 ? `Calls ${called.join(", ")}` : last.outcome === "ok" ? "Answers" : "No reply",
    state: attemptState(last, run.endedAt !== null),
    texts: Object.fromEntries(Object.entries(texts).flatMap(([name, text]) => (text ? [[name, text]] : []))),
  };
}

function callCell(call: TraceCall | undefined, { run }: Trace): Cell | undefined {
  if (!call) return undefined;
  return {
    title: `${call.name} ${excerpt(call.arguments ?? "", 120)}`,
    state: stateOf(call, run.endedAt !== null),
    texts: {
      Arguments: stored(call.arguments, call.argumentsBytes),
      ...(call.outcome !== "open" && { Result: stored(call.result, call.resultBytes) }),
    },
  };
}

type Paired = [a?: TraceCall, b?: TraceCall];

/** The gateway compares calls by their place, and knows that the order of keys makes no difference. */
function verdictOn(
  [ofA, ofB]: Pair,
  diff: RunDiff,
  a: TraceCall,
  b: TraceCall,
): ToolCallDiff["reason"] | "same" | undefined {
  const index = ofA.calls.indexOf(a);
  if (ofB.calls[index] !== b) return undefined;
  return diff.toolCallDiffs.find((each) => each.index === index)?.reason ?? "same";
}

/** Pairs the calls that both made, so that one more in either run does not put all after it out of step. */
function pairedCalls(traces: Pair, diff: RunDiff): Paired[] {
  const [restA, restB] = [[...traces[0].calls], [...traces[1].calls]];
  const comparator = (a: TraceCall, b: TraceCall): boolean =>
    ["same", "result differs"].includes(verdictOn(traces, diff, a, b) ?? "") ||
    (a.name === b.name && a.arguments === b.arguments && a.argumentsBytes === b.argumentsBytes);
  const pairs: Paired[] = [];
  let [onlyA, onlyB]: [TraceCall[], TraceCall[]] = [[], []];
  function settle(): void {
    for (const place of (onlyA.length > onlyB.length ? onlyA : onlyB).keys()) pairs.push([onlyA[place], onlyB[place]]);
    [onlyA, onlyB] = [[], []];
  }
  for (const { added, removed, count } of diffArrays([...restA], [...restB], { comparator })) {
    if (added) onlyB = restB.splice(0, count);
    else if (removed) onlyA = restA.splice(0, count);
    else {
      settle();
      for (const call of restA.splice(0, count)) pairs.push([call, restB.shift()]);
    }
  }
  settle();
  return pairs;
}

function groupOf([a, b]: (number | undefined)[]): string {
  if (a === b) return `Step ${a}`;
  return `Step ${[a !== undefined && `${a} of A`, b !== undefined && `${b} of B`].filter(Boolean).join(", ")}`;
}

/** Each call, behind the reply that asked for it, and at the end the replies that asked for none. */
function doings(traces: Pair, diff: RunDiff): Line[] {
  const lines: Line[] = [];
  let begun: (number | undefined)[] = [];
  for (const calls of pairedCalls(traces, diff)) {
    const steps = calls.map((call) => call?.step);
    const opens = steps.map((step, side) => (step !== begun[side] ? step : undefined));
    const fresh = opens.some((step) => step !== undefined);
    const group = fresh ? groupOf(steps) : (lines.at(-1)?.group ?? "");
    const replies = traces.map((trace, side) => {
      const step = opens[side];
      return step !== undefined ? replyCell(trace, step) : calls[side] && { title: "In the reply above", texts: {} };
    });
    if (fresh) lines.push(line(group, "Model", replies));
    begun = steps.map((step, side) => step ?? begun[side]);
    const [a, b] = calls;
    const verdict = a && b && verdictOn(traces, diff, a, b);
    const own = line(group, "Tool", [callCell(a, traces[0]), callCell(b, traces[1])]);
    lines.push({ ...own, calls, differs: verdict ? verdict !== "same" : own.differs });
  }
  const lasts = traces.map(({ attempts }, side) =>
    attempts.at(-1)?.step === begun[side] ? undefined : attempts.at(-1)?.step,
  );
  const replies = traces.map((trace, side) => (lasts[side] === undefined ? undefined : replyCell(trace, lasts[side])));
  return replies.some(Boolean) ? [...lines, line(groupOf(lasts), "Model", replies)] : lines;
}

function outcomeCell({ run: { status, answer, error, hasBodies } }: Trace): Cell {
  const text = answer ?? error?.message ?? (hasBodies ? "" : "(not stored)");
  return { ...textCell("Text", text), state: status };
}

/** The two runs, call beside call, and the line at which they part. What they were given is only the cause of that. */
export function aligned(traces: Pair, diff: RunDiff): { lines: Line[]; first?: Line } {
  const [inputs, steps] = [given(traces, diff), doings(traces, diff)];
  const outcome = line("Outcome", "Answer", traces.map(outcomeCell));
  const compared = traces.every(({ run }) => run.hasBodies);
  const question = inputs.find(({ label, differs }) => label === "Question" && differs && compared);
  const first = question ?? steps.find(({ calls, differs }) => calls && differs) ?? outcome;
  return { lines: [...inputs, ...steps, outcome], first: diff.firstDivergence ? first : undefined };
}
