import type { DebugApi } from "../../client/api.ts";
import type { DebugRun, RunFilter } from "../../client/types.ts";
import { coalescing } from "../hooks/load.ts";

const PAGE = 50;

/** However busy the gateway is, an open list takes no more than a fifth of its time. */
const REST = (tookMs: number): number => Math.max(500, 4 * tookMs);

/** The pages of one filter that have been loaded. */
export class RunList {
  runs: DebugRun[] = [];
  /** Undefined before the first page, and null after the last. */
  cursor?: string | null;
  error?: unknown;
  loading = false;
  /** Another run has come to the top since the first page was loaded. */
  stale = false;
  scrolledTo = 0;
  /** The run that had the focus last. */
  focused?: string;
  onChange = (): void => {};
  /** Rises when the list starts afresh, so that a page that was on its way is dropped. */
  #era = 0;
  readonly #first = Promise.withResolvers<void>();
  /** Resolves once the first page has come or failed. */
  readonly begun = this.#first.promise;

  constructor(
    private readonly api: DebugApi,
    private readonly filter: () => RunFilter,
  ) {}

  async more(): Promise<void> {
    if (this.loading || this.cursor === null) return;
    this.loading = true;
    const era = this.#era;
    await this.#load(this.cursor, (runs, cursor) => {
      if (era !== this.#era) return;
      // In a sorted list, a run that ends meanwhile moves.
      const known = new Set(this.runs.map(({ runId }) => runId));
      this.runs = [...this.runs, ...runs.filter(({ runId }) => !known.has(runId))];
      this.cursor = cursor;
    });
    this.loading = false;
    this.onChange();
  }

  /** Loads the first page again. What was loaded beyond it stays, if the two still join. */
  readonly refresh = coalescing(async () => {
    this.stale = false;
    await this.#load(undefined, (runs, cursor) => {
      const joint = this.runs.findIndex(({ runId }) => runId === runs.at(-1)?.runId);
      const fresh = new Set(runs.map(({ runId }) => runId));
      const rest = this.runs.slice(joint + 1).filter(({ runId }) => !fresh.has(runId));
      // A search for a finding may have looked far for what it has, and its first page may well be empty.
      const joins =
        cursor !== null && this.cursor !== undefined && (joint >= 0 || (this.filter().finding && runs.length < PAGE));
      this.runs = joins ? [...runs, ...rest] : runs;
      if (joins) return;
      this.cursor = cursor;
      this.#era++;
    });
    this.onChange();
  }, REST);

  /** For while the rows must hold still. */
  readonly lookForNewer = coalescing(async () => {
    const page = this.stale ? undefined : await this.api.listRuns(this.filter(), 1).catch(() => undefined);
    const [first] = page?.runs ?? [];
    this.stale ||= first !== undefined && first.runId !== this.runs[0]?.runId;
    this.onChange();
  }, REST);

  /** Loads the runs again that were still open, wherever in the list they are. */
  readonly updateOpen = coalescing(async () => {
    for (const open of this.runs.filter(({ endedAt }) => endedAt === null)) {
      const found = await this.api.getRun(open.runId).catch(() => null);
      this.runs = this.runs.map((run) => (run === open && found ? found.run : run));
    }
    this.onChange();
  }, REST);

  async #load(cursor: string | undefined, take: (runs: DebugRun[], cursor: string | null) => void): Promise<void> {
    try {
      const { runs, nextCursor } = await this.api.listRuns({ ...this.filter(), cursor }, PAGE);
      this.error = undefined;
      take(runs, nextCursor);
    } catch (error) {
      this.error = error;
    }
    this.#first.resolve();
  }
}
