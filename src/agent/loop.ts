import type { Wait } from "../run/events.ts";
import { Halt } from "../run/halt.ts";
import type { RunState } from "../run/state.ts";
import { askModel } from "./ask-model.ts";
import { nextStep } from "./next-step.ts";
import type { Step } from "./steps.ts";
import { taskEnded } from "./tasks.ts";
import { useTool } from "./use-tool.ts";
import { type Run, since, type World } from "./world.ts";

type Work = Extract<Step, { kind: "ask-model" | "use-tool" | "fetch-file" }>;

async function perform(step: Work, run: Run, world: World): Promise<void> {
  world.signal.throwIfAborted();
  if (step.kind === "ask-model") return askModel(run, world);
  if (step.kind === "use-tool") return useTool(run, step.call, world);
  const started = performance.now();
  const received = await world.fetchFile(step.file, run.state);
  await run.record({ ...received, durationMs: since(started) });
}

/** Only work counts against the limit, so that neither a restart nor a slow approval uses it up. */
async function performInTime(step: Work, run: Run, world: World): Promise<void> {
  const { start, workedMs } = run.state;
  const { timeLimitMs } = start.settings;
  if (timeLimitMs === undefined) return perform(step, run, world);
  const left = timeLimitMs - workedMs;
  const deadline = left > 0 ? AbortSignal.timeout(left) : AbortSignal.abort();
  try {
    await perform(step, run, { ...world, signal: AbortSignal.any([world.signal, deadline]) });
  } catch (error) {
    if (world.signal.aborted || !deadline.aborted) throw error;
    await run.record({ type: "run.signalled", signal: { kind: "timeout" } });
  }
}

async function recordHalt(run: Run, error: unknown): Promise<void> {
  if (!(error instanceof Halt)) throw error;
  await run.record({ type: "run.halted", status: error.status, reason: error.reason, body: { text: error.message } });
}

/** Just after a tool, and before anything else has begun. */
function mayBeSteered({
  messages,
  steering,
  startedCall,
  approval,
  failure,
  waiting,
  stopRequested,
  halt,
  end,
}: RunState): boolean {
  const busy = steering.length > 0 || startedCall || approval || failure || waiting || stopRequested || halt || end;
  return messages.at(-1)?.role === "tool" && !busy;
}

/** Takes a run to its end, or to a wait, which it returns. An abort throws and leaves the run resumable. */
export async function drive(run: Run, world: World): Promise<Wait | undefined> {
  for (;;) {
    if (mayBeSteered(run.state) && run.state.round < run.state.start.settings.maxRounds) await run.listen();
    const step = nextStep(run.state, Date.now());
    if (step.kind === "done") return undefined;
    if (step.kind === "wait") return step;
    if (step.kind === "record") await run.record(step.event);
    else if (step.kind === "await-answer") {
      await run.listen();
      if (run.state.question && !run.state.stopRequested) return { reason: "answer" };
    } else if (step.kind === "await-task") {
      const task = await world.task(step.task.callId);
      if (task.status === "running") return { reason: "task" };
      await run.record(taskEnded(step.task, task));
    } else await performInTime(step, run, world).catch((error: unknown) => recordHalt(run, error));
  }
}
