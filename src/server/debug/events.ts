import type { Context } from "hono";
import { streamSSE } from "hono/streaming";
import type { LiveEvent } from "../../client/types.ts";
import type { RunEvent } from "../../run/events.ts";
import { statusAfter } from "../../store/run-index.ts";
import { callerOf } from "./guards.ts";
import type { DebugParts } from "./parts.ts";

/** Keeps proxies from closing a quiet stream, and is how soon a revoked key loses one. */
const HEARTBEAT_MS = 5000;

/** A reader that is this far behind is dropped, since its backlog is our memory. */
const MAX_BACKLOG = 10_000;

function liveEvent(runId: string, position: number, event: RunEvent): LiveEvent {
  const tool = "tool" in event ? event.tool : undefined;
  const outcome = event.type === "model.failed" ? event.failure.kind : "outcome" in event ? event.outcome : undefined;
  return { runId, position, type: event.type, at: event.at, status: statusAfter(event), tool, outcome };
}

export function eventStream(
  context: Context,
  only: string | undefined,
  { feed, token, store, masker }: DebugParts,
): Response {
  return streamSSE(context, async (stream) => {
    let backlog = 0;
    const stopListening = feed.listen(async (run, position, event) => {
      if (only && run !== only) return;
      if (++backlog > MAX_BACKLOG) return stream.abort();
      await stream.writeSSE({ data: masker.prose(JSON.stringify(liveEvent(run, position, event))) });
      backlog--;
    });
    stream.onAbort(stopListening);
    try {
      while (!stream.aborted && (await callerOf(context.req.header("authorization"), token, store.keys))) {
        await stream.write(": listening\n\n");
        await stream.sleep(HEARTBEAT_MS);
      }
    } finally {
      stopListening();
    }
  });
}
