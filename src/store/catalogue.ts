import type { Cause } from "../run/causes.ts";
import type { RunStatus } from "../run/events.ts";
import type { RunMode } from "../run/record.ts";
import type { Database, SqlValue } from "./database.ts";
import { searchable } from "./run-index.ts";

export interface Selection {
  status?: RunStatus;
  mode?: RunMode;
  trigger?: Cause["kind"];
  agentId?: string;
  /** `<provider>/<id>`. */
  model?: string;
  channel?: string;
  chat?: string;
  since?: number;
  until?: number;
  search?: string;
}

const KEYS = {
  time: "started_at",
  latency: "ended_at - started_at",
  cost: "cost_usd",
  inputTokens: "input_tokens",
  outputTokens: "output_tokens",
};

/** A place in a list. Lists go from the highest rank down, and among equals from the highest number. */
export interface Mark {
  rank: number;
  number: number;
}

export interface Page {
  sort?: keyof typeof KEYS;
  order?: "asc" | "desc";
  after?: Mark;
  limit: number;
}

/** Runs whose figure is nearly the same. `value` is the highest among them, and null for those that lack it. */
export interface Group {
  value: number | null;
  runs: number;
}

export interface CostGroup extends Group {
  totalUsd: number | null;
  first: number;
  last: number;
}

export interface LatencyGroup extends Group {
  bucket: number;
  failed: number;
  totalUsd: number | null;
}

/** A piece of a query. */
type Clause = [text: string, ...values: SqlValue[]];

/** How many runs one transaction looks at where no index helps. Chats go on between transactions. */
const SLICE = 5000;

const NAMES = "lower(id || ' ' || agent_id || ' ' || model || ' ' || principal || ' ' || reply_chat)";

/** As a whole number. An import can claim a cost that none would hold. */
const COST = "CAST(CASE WHEN cost_usd > 1e7 THEN 1e15 ELSE cost_usd * 1e8 END AS BIGINT)";

const TOTALS = 'count(*) AS runs, sum(cost_usd) AS "totalUsd"';

/** Rounds a whole number down by at most 5%. Percentiles are taken over such classes, so no list of all runs is ever in memory. */
function classOf(value: string): string {
  const steps = Array.from({ length: 8 }, (_, power) => 10 ** power);
  const cases = steps.map((step) => `WHEN ${value} < ${200 * step} THEN ${value} / ${step} * ${step}`);
  return `CASE ${cases.join(" ")} ELSE ${value} END`;
}

/** The second test is made only of runs that pass the first. Without it, a search could spell out a secret that no answer shows. */
function containing(search: string, secrets: readonly string[]): Clause[] {
  const terms = [...searchable(search).matchAll(/"([^"]+)"|[^ "]+/g)].map(([word, phrase]) => phrase ?? word);
  const patterns = terms.map((term) => `%${term.replace(/[!%_]/g, "!$&")}%`);
  const test = (words: string, ...values: string[]): Clause => [
    `EXISTS (SELECT 1 FROM (SELECT coalesce((SELECT ${words} FROM run_words WHERE run = number), '') || ' ' || ${NAMES} AS text LIMIT 1) AS searched
     WHERE ${patterns.map(() => "text LIKE ? ESCAPE '!'").join(" AND ")})`,
    ...[...values, ...patterns],
  ];
  const masked = secrets.reduce((words) => `replace(${words}, ?, ' ')`, "words");
  return terms.length > 0 ? [test("words"), test(masked, ...secrets.map(searchable))] : [];
}

/** The inequality repeats that of a partial index, which a planner cannot infer from a bound value. */
function indexed(column: string, value: string | undefined, usual: string): Clause[] {
  return value ? [[`${column} = ?${value === usual ? "" : ` AND ${column} <> '${usual}'`}`, value]] : [];
}

function unindexed(
  { agentId, model, channel, chat, since, until, search = "" }: Selection,
  secrets: readonly string[] = [],
): Clause[] {
  const tests = Object.entries({
    ...{ "agent_id = ?": agentId, "model = ?": model, "reply_channel = ?": channel, "reply_chat = ?": chat },
    ...{ "started_at >= ?": since, "started_at < ?": until },
  });
  return [
    ...tests.flatMap(([text, value]): Clause[] => (value === undefined ? [] : [[text, value]])),
    ...containing(search, secrets),
  ];
}

function conditionsOf(selection: Selection, secrets: readonly string[]): Clause[] {
  const { status, mode, trigger } = selection;
  return [
    ...indexed("status", status, "completed"),
    ...indexed("mode", mode, "live"),
    ...indexed("cause", trigger, "message"),
    ...unindexed(selection, secrets),
  ];
}

/**
 * Finds runs among many. Only the commonest filters have an index: one for each filter and each order would cost every
 * turn of every chat, to save a moment for whoever opens a list.
 */
export class Catalogue {
  constructor(
    private readonly database: Database,
    private readonly secrets: readonly string[],
  ) {}

  /** Without `sort`, the last stored come first. Runs that lack the figure come last in either order. */
  async list(selection: Selection, { sort, order, after, limit }: Page): Promise<(Mark & { id: string })[]> {
    const rank = sort ? `coalesce(${order === "asc" ? "-" : ""}(${KEYS[sort]}), ${Number.MIN_SAFE_INTEGER})` : "0";
    const conditions = conditionsOf(selection, this.secrets);
    if (after && sort) conditions.push([`(${rank}, number) < (?, ?)`, after.rank, after.number]);
    const slices = this.#slices<Mark & { id: string }>(
      [`SELECT id, number, ${rank} AS rank`],
      conditions,
      [`ORDER BY ${sort ? "rank DESC, " : ""}number DESC LIMIT ?`, limit],
      {
        below: sort ? undefined : after?.number,
        size: sort || unindexed(selection).length > 0 ? SLICE : Number.MAX_SAFE_INTEGER,
      },
    );
    let found: (Mark & { id: string })[] = [];
    for await (const rows of slices) {
      found = [...found, ...rows].sort((a, b) => b.rank - a.rank || b.number - a.number).slice(0, limit);
      if (!sort && found.length === limit) break;
    }
    return found;
  }

  /** Groups may repeat, here and below. */
  byCost(selection: Selection): Promise<CostGroup[]> {
    return this.#all(
      `SELECT ${classOf(COST)} AS class, max(cost_usd) AS value, ${TOTALS},
         min(started_at) AS first, max(started_at) AS last`,
      conditionsOf(selection, this.secrets),
      "GROUP BY 1",
    );
  }

  /** `bucket` counts steps of `width` from `origin`. Both are whole numbers. */
  byTimeAndLatency(selection: Selection, origin: number, width: number): Promise<LatencyGroup[]> {
    const { latency } = KEYS;
    return this.#all(
      `SELECT (started_at - CAST(? AS BIGINT)) / CAST(? AS BIGINT) AS bucket, ${classOf(`(${latency})`)} AS class,
         max(${latency}) AS value, ${TOTALS}, count(CASE status WHEN 'failed' THEN 1 END) AS failed`,
      conditionsOf(selection, this.secrets),
      "GROUP BY 1, 2",
      [origin, width],
    );
  }

  /** The values that occur. */
  async facets(): Promise<Record<"agents" | "models" | "channels", string[]>> {
    type Row = Record<"agent_id" | "model" | "reply_channel", string>;
    const rows = await this.#all<Row>("SELECT DISTINCT agent_id, model, reply_channel", []);
    const values = (column: keyof Row): string[] => [...new Set(rows.map((row) => row[column]))].filter(Boolean).sort();
    return { agents: values("agent_id"), models: values("model"), channels: values("reply_channel") };
  }

  async #all<Row>(select: string, conditions: readonly Clause[], tail = "", values: SqlValue[] = []): Promise<Row[]> {
    const rows: Row[] = [];
    for await (const more of this.#slices<Row>([select, ...values], conditions, [tail])) rows.push(...more);
    return rows;
  }

  /** From the highest numbers down. */
  async *#slices<Row>(
    [select, ...leading]: Clause,
    conditions: readonly Clause[],
    [tail, ...trailing]: Clause,
    { below = Number.MAX_SAFE_INTEGER, size = SLICE } = {},
  ): AsyncIterable<Row[]> {
    const where = ["number <= ? AND number > ?", ...conditions.map(([text]) => text)].join(" AND ");
    const values = [...conditions.flatMap(([, ...each]) => each), ...trailing];
    for (let end = below; end > 0; ) {
      yield await this.database.transact("read", async (sql) => {
        const top = await sql.get<{ number: number | null }>(
          "SELECT max(number) AS number FROM runs WHERE number < ?",
          end,
        );
        const first = top?.number ?? 0;
        end = first - size + 1;
        return sql.all<Row>(`${select} FROM runs WHERE ${where} ${tail}`, ...leading, first, first - size, ...values);
      });
    }
  }
}
