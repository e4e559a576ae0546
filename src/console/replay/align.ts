import type { RunDiff, Trace, TraceCall } from "../../client/types.ts";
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
  step?: number;
  label: string;
  a?: Cell;
  b?: Cell;
  differs: boolean;
}

type Pair = readonly [Trace, Trace];

const stored = (text: string | null, bytes: number | null): string =>
  text === null ? `(${size(bytes)}, not stored)` : indented(text);

function line(group: string, label: string, [a, b]: (Cell | undefined)[], step?: number): Line {
  return { group, step, label, a, b, differs: JSON.stringify(a) !== JSON.stringify(b) };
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

function stepLines(traces: Pair, diff: RunDiff, step: number): Line[] {
  const group = `Step ${step}`;
  const [ofA = [], ofB = []] = traces.map(({ calls }) => calls.filter((call) => call.step === step));
  const calls = (ofA.length > ofB.length ? ofA : ofB).map((_, place): Line => {
    const [a, b] = [ofA[place], ofB[place]];
    const aligned = line(group, "Tool", [callCell(a, traces[0]), callCell(b, traces[1])], step);
    const index = a ? traces[0].calls.indexOf(a) : -1;
    // Where the gateway has compared the same two, it knows better: the order of keys makes no difference.
    return b && traces[1].calls[index] === b
      ? { ...aligned, differs: diff.toolCallDiffs.some((each) => each.index === index) }
      : aligned;
  });
  const replies = traces.map((trace) => replyCell(trace, step));
  return [line(group, "Model", replies, step), ...calls];
}

function outcomeCell({ run: { status, answer, error, hasBodies } }: Trace): Cell {
  const text = answer ?? error?.message ?? (hasBodies ? "" : "(not stored)");
  return { ...textCell("Text", text), state: status };
}

/** The two runs, step beside step, and the line at which they part. What they were given is only the cause of that. */
export function aligned(traces: Pair, diff: RunDiff): { lines: Line[]; first?: Line } {
  const steps = [...new Set(traces.flatMap(({ attempts, calls }) => [...attempts, ...calls].map(({ step }) => step)))];
  const inputs = given(traces, diff);
  const doings = steps.sort((x, y) => x - y).flatMap((step) => stepLines(traces, diff, step));
  const outcome = line("Outcome", "Answer", traces.map(outcomeCell));
  const parting = diff.firstDivergence;
  // Two models word their thoughts differently even where they do the same.
  const decisive = ({ step, label, a, b, differs }: Line): boolean =>
    step === parting?.step && differs && (label === "Tool" || a?.title !== b?.title || a?.state !== b?.state);
  const question = inputs.find(
    ({ label, differs }) => label === "Question" && differs && traces.every(({ run }) => run.hasBodies),
  );
  return {
    lines: [...inputs, ...doings, outcome],
    first: parting ? (question ?? doings.find(decisive) ?? outcome) : undefined,
  };
}
