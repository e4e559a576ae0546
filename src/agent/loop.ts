import type { FileReceived, NewEvent, Wait } from "../run/events.ts";
import { argumentsOf, type InboundFile, type ToolCall } from "../run/messages.ts";
import type { Model } from "../run/model.ts";
import type { RunState } from "../run/state.ts";
import type { Forward, Tool, ToolResult } from "../run/tool.ts";
import { messageOf } from "../text/errors.ts";
import { requestOf } from "./context.ts";
import { nextStep } from "./next-step.ts";

export interface Run {
  readonly state: RunState;
  /** Resolves once the event is in the journal and in `state`, and `forward` in the outbox. */
  record(event: NewEvent, along?: { forward?: Forward }): Promise<void>;
  /** Records what has happened outside since the run began, such as further messages from the person. */
  listen(): Promise<void>;
  /** A reply's text so far. It is live only, and never on record. */
  writing(text: () => string): void;
}

/** All that a run can touch. */
export interface World {
  conversation: string;
  model: Model;
  tools: readonly Tool[];
  /** A refusal is a result; only an abort throws. */
  fetchFile(file: InboundFile, state: RunState): Promise<FileReceived>;
  redact(text: string): string;
  signal: AbortSignal;
}

const since = (start: number): number => Math.round(performance.now() - start);

async function askModel(run: Run, { model, redact, signal }: World): Promise<void> {
  const { round } = run.state;
  let started = performance.now();
  const attempt = await model.complete(requestOf(run.state), {
    signal,
    writing: (text) => run.writing(text),
    async sending(request) {
      await run.record({ type: "model.requested", round, model: model.ref, body: { request } });
      started = performance.now();
    },
  });
  const ended = { round, durationMs: since(started), usage: attempt.usage };
  const response = redact(attempt.response);
  await run.record(
    attempt.ok
      ? { type: "model.replied", ...ended, finish: attempt.finish, body: { message: attempt.message, response } }
      : { type: "model.failed", ...ended, failure: attempt.failure, body: { error: redact(attempt.error), response } },
  );
}

async function resultOf(
  call: ToolCall,
  tool: Tool | undefined,
  { start }: RunState,
  world: World,
): Promise<ToolResult> {
  if (!tool) {
    const why = start.withheld.find(({ name }) => name === call.name)?.reason ?? "there is no tool of that name";
    const text = `${call.name} is not available: ${why}. Available tools: ${start.offered.join(", ") || "none"}.`;
    return { outcome: "unknown_tool", text, reason: why };
  }
  const args = argumentsOf(call);
  if (!args) {
    const text = "The arguments are not a complete JSON object, so the tool did not run. They may have been cut off.";
    return { outcome: "invalid", text, reason: "the arguments are not valid JSON" };
  }
  const { signal, redact } = world;
  try {
    const { principal, replyTo, settings, body } = start;
    return await tool.run(args, {
      principal,
      conversation: world.conversation,
      hidden: [],
      root: body.root,
      replyTo,
      maxUpload: settings.maxUpload ?? 0,
      signal,
      redact,
    });
  } catch (error) {
    // A stop is not the tool's failure, and must not be recorded as one.
    signal.throwIfAborted();
    return { outcome: "failed", text: messageOf(error) };
  }
}

async function useTool(run: Run, call: ToolCall, world: World): Promise<void> {
  const offered = run.state.start.offered.includes(call.name);
  const tool = offered ? world.tools.find(({ name }) => name === call.name) : undefined;
  const ids = { callId: call.id, tool: call.name };
  // Recorded first: after a crash, a start with no finish is the only sign that the effect may have happened.
  await run.record({ type: "tool.started", ...ids, repeatable: tool?.repeatable ?? true });
  const started = performance.now();
  const { outcome, text, reason, forward } = await resultOf(call, tool, run.state, world);
  const body = { text: world.redact(text), reason: reason && world.redact(reason) };
  const forwarded = forward && { to: forward.to, size: forward.file?.bytes.length ?? forward.text?.length ?? 0 };
  await run.record(
    { type: "tool.finished", ...ids, outcome, durationMs: since(started), forwarded, body },
    { forward },
  );
}

async function fetchFile(run: Run, file: InboundFile, world: World): Promise<void> {
  const started = performance.now();
  const received = await world.fetchFile(file, run.state);
  await run.record({ ...received, durationMs: since(started) });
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
  end,
}: RunState): boolean {
  const busy = steering.length > 0 || startedCall || approval || failure || waiting || stopRequested || end;
  return messages.at(-1)?.role === "tool" && !busy;
}

/** Takes a run to its end, or to a wait, which it returns. An abort throws and leaves the run resumable. */
export async function drive(run: Run, world: World): Promise<Wait | undefined> {
  for (;;) {
    if (mayBeSteered(run.state) && run.state.round < run.state.start.settings.maxRounds) await run.listen();
    const step = nextStep(run.state, Date.now());
    if (step.kind === "done") return undefined;
    if (step.kind === "wait") return step;
    if (step.kind === "record") {
      await run.record(step.event);
      continue;
    }
    world.signal.throwIfAborted();
    if (step.kind === "ask-model") await askModel(run, world);
    else await (step.kind === "use-tool" ? useTool(run, step.call, world) : fetchFile(run, step.file, world));
  }
}
