import { McpApi } from "./mcp.ts";
import { PlaygroundApi } from "./playground.ts";
import { PluginsApi } from "./plugins.ts";
import { RolesApi } from "./roles.ts";
import { SettingsApi } from "./settings.ts";
import { OcdtError, query, Transport } from "./transport.ts";
import type {
  Checkpoint,
  CheckpointDetail,
  DebugRun,
  ForkRequest,
  GatewayInfo,
  ImportResult,
  LabCase,
  LiveEvent,
  RunDiff,
  RunFacets,
  RunFilter,
  RunPage,
  RunRequest,
  RunSelection,
  RunStats,
  Trace,
} from "./types.ts";

const POLL_MS = 150;

const runPath = (id: string): string => `/api/runs/${encodeURIComponent(id)}`;

/** The debug service's routes. It needs only `fetch`. Wherever an id is taken, a unique prefix will do. */
export class DebugApi {
  readonly #transport: Transport;
  readonly playground: PlaygroundApi;
  readonly roles: RolesApi;
  readonly plugins: PluginsApi;
  readonly mcp: McpApi;
  readonly settings: SettingsApi;

  constructor(
    readonly url: string,
    token: () => string | undefined,
  ) {
    this.#transport = new Transport(url, token);
    this.playground = new PlaygroundApi(this.#transport);
    this.roles = new RolesApi(this.#transport);
    this.plugins = new PluginsApi(this.#transport);
    this.mcp = new McpApi(this.#transport);
    this.settings = new SettingsApi(this.#transport);
  }

  health(): Promise<{ status: "ok" }> {
    return this.#transport.json("status", "/health");
  }

  getInfo(): Promise<{ info: GatewayInfo }> {
    return this.#transport.json("info", "/api/info");
  }

  /** Newest first, unless the filter sorts them. */
  listRuns(filter: RunFilter = {}, limit?: number): Promise<RunPage> {
    return this.#transport.json("runs", `/api/runs?${query({ ...filter, limit })}`);
  }

  getStats(selection: RunSelection = {}): Promise<{ stats: RunStats }> {
    return this.#transport.json("stats", `/api/stats?${query({ ...selection })}`);
  }

  getFacets(): Promise<{ facets: RunFacets }> {
    return this.#transport.json("facets", "/api/facets");
  }

  /** Null if there is no such run. */
  getRun(id: string): Promise<{ run: DebugRun } | null> {
    return this.#transport.json<{ run: DebugRun }>("run", runPath(id)).catch((error: unknown) => {
      if (error instanceof OcdtError && error.status === 404) return null;
      throw error;
    });
  }

  getTrace(id: string): Promise<{ trace: Trace }> {
    return this.#transport.json("trace", `${runPath(id)}/trace`);
  }

  getCheckpoints(id: string): Promise<{ checkpoints: Checkpoint[] }> {
    return this.#transport.json("checkpoints", `${runPath(id)}/checkpoints`);
  }

  getCheckpoint(id: string, checkpointId: string): Promise<{ checkpoint: CheckpointDetail }> {
    return this.#transport.json("checkpoint", `${runPath(id)}/checkpoints/${encodeURIComponent(checkpointId)}`);
  }

  getDiff(a: string, b: string): Promise<{ diff: RunDiff }> {
    return this.#transport.json("diff", `/api/diff?${query({ a, b })}`);
  }

  /** Resolves as soon as the run has begun. */
  createRun(request: RunRequest): Promise<{ run: DebugRun }> {
    return this.#transport.json("run", "/api/runs", { body: request });
  }

  /** Has the demo model go wrong in that way. Resolves as soon as the run has begun. */
  breakRun(labCase: LabCase): Promise<{ run: DebugRun }> {
    return this.#transport.json("run", "/api/lab", { body: { case: labCase } });
  }

  /** Resolves at once. The fork runs on. */
  fork(request: ForkRequest): Promise<{ forkRun: DebugRun }> {
    return this.#transport.json("forkRun", "/api/forks", { body: request });
  }

  /** Resolves when the run has ended. */
  async waitForRun(id: string, signal?: AbortSignal): Promise<{ run: DebugRun }> {
    for (;;) {
      const { run } = await this.#transport.json<{ run: DebugRun }>("run", runPath(id), { signal });
      if (run.endedAt !== null) return { run };
      await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    }
  }

  /** Takes the text of any format that `ocdb import` does. */
  importTrajectory(jsonl: string): Promise<ImportResult> {
    return this.#transport.json("imported", "/api/import", { body: { jsonl } });
  }

  async exportRun(id: string): Promise<string> {
    return (await this.#transport.request(`${runPath(id)}/export`)).text();
  }

  /** Resolves once it is listening, with the events from then on: of one run, or of all. They end when the gateway stops. */
  events({ runId, signal }: { runId?: string; signal?: AbortSignal } = {}): Promise<AsyncIterable<LiveEvent>> {
    return this.#transport.events(`/api/events?${query({ run: runId })}`, signal);
  }
}
