import { requestOf } from "./context.ts";
import { failsOver, spent } from "./failover.ts";
import { type Run, since, type World } from "./world.ts";

export async function askModel(run: Run, { models, redact, signal }: World): Promise<void> {
  const { round } = run.state;
  const avoid = spent(run.state, Date.now());
  const model = await models.pick(avoid);
  if ("until" in model) return run.record({ type: "run.waiting", reason: "pace", until: model.until });
  let started = performance.now();
  const attempt = await model.complete(requestOf(run.state), {
    signal,
    writing: (text) => run.writing(text),
    async sending(request) {
      await run.record({ type: "model.requested", round, model: model.ref, body: { request } });
      started = performance.now();
    },
  });
  const ended = { round, durationMs: since(started), usage: attempt.usage, costUsd: attempt.costUsd };
  const response = redact(attempt.response);
  if (attempt.ok)
    return run.record({
      type: "model.replied",
      ...ended,
      finish: attempt.finish,
      body: { message: attempt.message, response },
    });
  const { failure, error } = attempt;
  const more = failsOver(run.state, { model: model.ref, failure }) && models.hasBesides([...avoid, model.ref]);
  const body = { error: redact(error), response };
  return run.record({ type: "model.failed", ...ended, model: model.ref, failure, more, body });
}
