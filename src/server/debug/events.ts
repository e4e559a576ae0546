import type { Context } from "hono";
import { streamSSE } from "hono/streaming";
import { callerOf } from "./guards.ts";
import type { DebugParts } from "./parts.ts";

/** Keeps proxies from closing a quiet stream, and is how soon a revoked key loses one. */
const HEARTBEAT_MS = 5000;

/** A reader that is this far behind is dropped, since its backlog is our memory. */
const MAX_BACKLOG = { events: 10_000, length: 8 * 2 ** 20 };

/** `listen` returns the function that ends it. */
export function eventStream(
  context: Context,
  { token, store, masker }: DebugParts,
  listen: (send: (event: object) => void) => () => void,
): Response {
  return streamSSE(context, async (stream) => {
    const backlog = { events: 0, length: 0 };
    const stopListening = listen(async (event) => {
      const data = masker.prose(JSON.stringify(event));
      backlog.length += data.length;
      if (++backlog.events > MAX_BACKLOG.events || backlog.length > MAX_BACKLOG.length) return stream.abort();
      await stream.writeSSE({ data });
      backlog.length -= data.length;
      backlog.events--;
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

export function runEvents(context: Context, only: string | undefined, parts: DebugParts): Response {
  return eventStream(context, parts, (send) =>
    parts.feed.listen((news) => {
      if (news.kind === "event" && (!only || news.event.runId === only)) send(news.event);
    }),
  );
}
