import { createParser } from "eventsource-parser";
import { messageOf } from "../text/errors.ts";
import { parsedJson } from "../text/json.ts";
import type {
  Checkpoint,
  CheckpointDetail,
  DebugRun,
  ForkRequest,
  ImportResult,
  LiveEvent,
  RunDiff,
  RunFilter,
  RunRequest,
  Trace,
} from "./types.ts";

export class OcdtError extends Error {
  override readonly name = "OcdtError";

  constructor(
    message: string,
    /** The HTTP status. Absent if the service was not reached. */
    readonly status?: number,
  ) {
    super(message);
  }
}

const POLL_MS = 150;

const runPath = (id: string): string => `/api/runs/${encodeURIComponent(id)}`;

function query(values: Record<string, string | number | undefined>): URLSearchParams {
  return new URLSearchParams(
    Object.entries(values).flatMap(([key, value]): [string, string][] =>
      value === undefined ? [] : [[key, String(value)]],
    ),
  );
}

/** The debug service's routes. It needs only `fetch`. Wherever an id is taken, a unique prefix will do. */
export class DebugApi {
  readonly #token: () => string | undefined;

  constructor(
    readonly url: string,
    token: () => string | undefined,
  ) {
    this.#token = token;
  }

  health(): Promise<{ status: "ok" }> {
    return this.#json("status", "/health");
  }

  /** Newest first. */
  listRuns(filter: RunFilter = {}, limit?: number): Promise<{ runs: DebugRun[]; nextCursor: string | null }> {
    return this.#json("runs", `/api/runs?${query({ ...filter, limit })}`);
  }

  /** Null if there is no such run. */
  getRun(id: string): Promise<{ run: DebugRun } | null> {
    return this.#json<{ run: DebugRun }>("run", runPath(id)).catch((error: unknown) => {
      if (error instanceof OcdtError && error.status === 404) return null;
      throw error;
    });
  }

  getTrace(id: string): Promise<{ trace: Trace }> {
    return this.#json("trace", `${runPath(id)}/trace`);
  }

  getCheckpoints(id: string): Promise<{ checkpoints: Checkpoint[] }> {
    return this.#json("checkpoints", `${runPath(id)}/checkpoints`);
  }

  getCheckpoint(id: string, checkpointId: string): Promise<{ checkpoint: CheckpointDetail }> {
    return this.#json("checkpoint", `${runPath(id)}/checkpoints/${encodeURIComponent(checkpointId)}`);
  }

  getDiff(a: string, b: string): Promise<{ diff: RunDiff }> {
    return this.#json("diff", `/api/diff?${query({ a, b })}`);
  }

  /** Resolves as soon as the run has begun. */
  createRun(request: RunRequest): Promise<{ run: DebugRun }> {
    return this.#json("run", "/api/runs", request);
  }

  /** Resolves at once. The fork runs on. */
  fork(request: ForkRequest): Promise<{ forkRun: DebugRun }> {
    return this.#json("forkRun", "/api/forks", request);
  }

  /** Resolves when the run has ended. */
  async waitForRun(id: string, signal?: AbortSignal): Promise<{ run: DebugRun }> {
    for (;;) {
      const { run } = await this.#json<{ run: DebugRun }>("run", runPath(id), undefined, signal);
      if (run.endedAt !== null) return { run };
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    }
  }

  /** Takes the text of any format that `ocdb import` does. */
  importTrajectory(jsonl: string): Promise<ImportResult> {
    return this.#json("imported", "/api/import", { jsonl });
  }

  async exportRun(id: string): Promise<string> {
    return (await this.#request(`${runPath(id)}/export`)).text();
  }

  /** Resolves once it is listening, with the events from then on: of one run, or of all. They end when the gateway stops. */
  async events({ runId, signal }: { runId?: string; signal?: AbortSignal } = {}): Promise<AsyncIterable<LiveEvent>> {
    const { body } = await this.#request(`/api/events?${query({ run: runId })}`, undefined, signal);
    return (async function* () {
      const arrived: LiveEvent[] = [];
      const parser = createParser({ onEvent: ({ data }) => arrived.push(JSON.parse(data)) });
      try {
        for await (const text of body?.pipeThrough(new TextDecoderStream()) ?? []) {
          parser.feed(text);
          yield* arrived.splice(0);
        }
      } catch {
        // A gateway that stops cuts the connection, and that is the stream's end.
        signal?.throwIfAborted();
      }
    })();
  }

  /** `key` is one that the answer must have, which tells the service from another program on its port. */
  async #json<Answer>(key: keyof Answer, path: string, body?: object, signal?: AbortSignal): Promise<Answer> {
    const response = await this.#request(path, body, signal);
    const answer = parsedJson(await response.text());
    if (!(key in Object(answer))) throw new OcdtError(`${this.url} is not the debug service.`, response.status);
    return answer as Answer;
  }

  async #request(path: string, body?: object, signal?: AbortSignal): Promise<Response> {
    const token = path.startsWith("/api") ? this.#token() : undefined;
    // Checked here, because the error of `fetch` would quote it.
    if (token && !/^[!-~]+$/.test(token)) throw new OcdtError("The token must be ASCII text without spaces.");
    const response = await fetch(this.url + path, {
      method: body ? "POST" : "GET",
      headers: {
        ...(token && { authorization: `Bearer ${token}` }),
        ...(body && { "content-type": "application/json" }),
      },
      body: body && JSON.stringify(body),
      signal,
    }).catch((error: Error) => {
      signal?.throwIfAborted();
      throw new OcdtError(`Cannot connect to the debug service at ${this.url}: ${messageOf(error.cause ?? error)}.`);
    });
    if (response.ok) return response;
    const { error } = (parsedJson(await response.text()) ?? {}) as { error?: { message?: string } };
    // Another program's 404 must not pass for "no such run".
    if (!error?.message) throw new OcdtError(`${this.url} answered ${response.status}. Is it the debug service?`);
    throw new OcdtError(error.message, response.status);
  }
}
