import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { RunStats } from "../../client/types.ts";
import { useRoute } from "../shell/router.tsx";
import { duration, lately, number, usd } from "../ui/format.ts";

type Totals = Omit<RunStats["buckets"][number], "at">;

interface Series {
  name: string;
  tone: string;
  /** The second is drawn paler, behind the first. */
  bars(totals: Totals): [number, number?];
  figure(totals: Totals): string;
  aside(totals: Totals, stats?: RunStats): string;
}

const SERIES: readonly Series[] = [
  { name: "Runs", tone: "plain", bars: ({ runs }) => [runs], figure: ({ runs }) => number(runs), aside: () => "" },
  {
    name: "Errors",
    tone: "bad",
    bars: ({ failed }) => [failed],
    figure: ({ failed }) => number(failed),
    aside: ({ failed, runs }) => (failed > 0 ? `${Number(((100 * failed) / runs).toPrecision(2))}% of runs` : ""),
  },
  {
    name: "Latency",
    tone: "busy",
    bars: ({ latencyMs }) => [latencyMs?.median ?? 0, latencyMs?.p95],
    figure: ({ latencyMs }) => duration(latencyMs?.median),
    aside: ({ latencyMs }) => (latencyMs ? `median, p95 ${duration(latencyMs.p95)}` : ""),
  },
  {
    name: "Cost",
    tone: "good",
    bars: ({ costUsd }) => [costUsd ?? 0],
    figure: ({ costUsd }) => usd(costUsd),
    aside: (_, stats) =>
      stats && stats.priced < stats.runs ? `${number(stats.runs - stats.priced)} with no price` : "",
  },
];

const HEIGHT = 40;

interface ChartProps {
  series: Series;
  stats: RunStats;
  /** The bucket under the pointer, in this chart or another. */
  pointed?: number;
  onPoint(index?: number): void;
}

function Bars({ series, stats: { buckets, bucketMs }, pointed, onPoint }: ChartProps): JSX.Element {
  const { set } = useRoute();
  const top = Math.max(...buckets.flatMap((bucket) => series.bars(bucket).map((value) => value ?? 0)));
  const bar = (index: number, value: number | undefined, kind: string): JSX.Element | false => {
    const height = Math.max(1.5, (HEIGHT * (value ?? 0)) / top);
    return Boolean(value) && <rect class={kind} x={index + 0.12} width={0.76} y={HEIGHT - height} height={height} />;
  };
  const indexAt = ({ clientX }: MouseEvent, chart: Element): number => {
    const { left, width } = chart.getBoundingClientRect();
    return Math.floor(((clientX - left) / width) * buckets.length);
  };
  return (
    <svg
      role="img"
      aria-label={`${series.name} over time`}
      viewBox={`0 0 ${buckets.length} ${HEIGHT}`}
      preserveAspectRatio="none"
      onPointerMove={(event) => onPoint(indexAt(event, event.currentTarget))}
      onPointerLeave={() => onPoint()}
      // A short cut for the pointer. The period's own list serves the keyboard.
      onPointerUp={(event) => {
        const bucket = event.button === 0 ? buckets[indexAt(event, event.currentTarget)] : undefined;
        if (bucket?.runs) set({ range: undefined, since: bucket.at, until: bucket.at + bucketMs });
      }}
    >
      {pointed !== undefined && <rect class="pointed" x={pointed} width={1} height={HEIGHT} />}
      {buckets.flatMap((bucket, index) => [
        bar(index, series.bars(bucket)[1], "behind"),
        bar(index, series.bars(bucket)[0], "bar"),
      ])}
    </svg>
  );
}

/** `partial`: the list has a filter that the charts cannot follow. */
export function Charts({ stats, partial }: { stats?: RunStats; partial: boolean }): JSX.Element {
  const [pointed, setPointed] = useState<number>();
  const bucket = pointed === undefined ? undefined : stats?.buckets[pointed];
  const [first, last] = [stats?.buckets[0], stats?.buckets.at(-1)];
  const shown = bucket ?? stats;
  const edge = (at: number): string => lately(at).replace(/^(\d\d:\d\d):00$/, "$1");
  return (
    <section aria-label="Charts">
      <div class="charts">
        {SERIES.map((series) => (
          <figure key={series.name} class={`card chart ${series.tone}`} aria-label={series.name}>
            <figcaption>
              <span class="muted name">{series.name}</span>
              <strong>{shown ? series.figure(shown) : "–"}</strong>
              <span class="muted clip">{shown && series.aside(shown, bucket ? undefined : stats)}</span>
            </figcaption>
            <div class="plot">
              {stats && <Bars series={series} stats={stats} pointed={pointed} onPoint={setPointed} />}
            </div>
            <div class="axis muted">
              <span>{first && edge((bucket ?? first).at)}</span>
              <span>{last && stats && edge((bucket ?? last).at + stats.bucketMs)}</span>
            </div>
          </figure>
        ))}
      </div>
      {partial && <p class="muted small">The charts follow every filter but the finding.</p>}
    </section>
  );
}
