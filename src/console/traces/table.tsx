import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { DebugRun, RunSort, RunStats, Spread } from "../../client/types.ts";
import { useListener, useShortcuts } from "../hooks/listener.ts";
import { pathOf, useRoute } from "../shell/router.tsx";
import { Badge, State } from "../ui/badge.tsx";
import { duration, FINDINGS, lately, moment, number, topic, usd } from "../ui/format.ts";
import type { RunList } from "./run-list.ts";

export const SORTS: Readonly<Record<RunSort, string>> = {
  time: "Time",
  latency: "Latency",
  inputTokens: "Tokens in",
  outputTokens: "Tokens out",
  cost: "Cost",
};

/** Rows that are drawn beyond each edge of the window. */
const SPARE = 20;

/** By the bar at the top and the table's head. */
const COVERED_PX = 78;

const TIMES_THE_MEDIAN = 3;

/** Some runs are always above the 95th percentile, so it takes more than that. */
function Figure({
  value,
  among,
  text,
  name,
}: {
  value: number | null;
  among?: Spread | null;
  text: string;
  name: string;
}): JSX.Element {
  const times = value && among?.median && value >= among.p95 ? value / among.median : 0;
  return (
    <td class={`number ${name}`}>
      {times >= TIMES_THE_MEDIAN ? <mark title={`${Math.floor(times)} times the median`}>{text}</mark> : text}
    </td>
  );
}

function Row({ run, index, stats }: { run: DebugRun; index: number; stats?: RunStats }): JSX.Element {
  const { runId, status, mode, trigger, findings, provider, model, error } = run;
  const [finding, ...others] = findings;
  const tokens = (count: number): string => number(run.inputTokens + run.outputTokens > 0 ? count : null);
  return (
    <tr class={status} aria-rowindex={index + 2}>
      <td class="status" title={error?.message}>
        <State of={status} />
      </td>
      <td class="time muted" title={moment(run.startedAt)}>
        {lately(run.startedAt)}
      </td>
      <td class="topic">
        {mode !== "live" && <Badge>{mode}</Badge>}
        {trigger !== "message" && <Badge>{trigger}</Badge>}
        <a href={pathOf("traces", runId)} data-row={index} class={run.hasBodies ? undefined : "muted"}>
          <bdi>{topic(run)}</bdi>
        </a>
      </td>
      <td class="findings">
        {finding && <Badge tone="warn">{FINDINGS[finding.code]}</Badge>}
        {others.length > 0 && (
          <Badge tone="warn" title={others.map(({ code }) => FINDINGS[code]).join(", ")}>
            +{others.length}
          </Badge>
        )}
      </td>
      <td class="agent">{run.agentId}</td>
      <td class="model">
        <span class="muted">{provider}/</span>
        {model}
      </td>
      <Figure name="latency" value={run.latencyMs} among={stats?.latencyMs} text={duration(run.latencyMs)} />
      <td class="number inputTokens">{tokens(run.inputTokens)}</td>
      <td class="number outputTokens">{tokens(run.outputTokens)}</td>
      <Figure name="cost" value={run.costUsd} among={stats?.costPerRunUsd} text={usd(run.costUsd)} />
    </tr>
  );
}

/** The same element again, so that a scroll draws only the rows that come into view. */
function KeptRow({ run, index, stats }: Parameters<typeof Row>[0]): JSX.Element {
  return useMemo(() => <Row run={run} index={index} stats={stats} />, [run, index, stats]);
}

function Sortable({ by }: { by: RunSort }): JSX.Element {
  const { query, set } = useRoute();
  const order = query.get("sort") !== by ? undefined : query.get("order") === "asc" ? "ascending" : "descending";
  const next = { sort: order === "ascending" ? undefined : by, order: order === "descending" ? "asc" : undefined };
  return (
    <th class={by === "time" ? by : `number ${by}`} aria-sort={order}>
      <button type="button" onClick={() => set(next)}>
        {SORTS[by]}
      </button>
    </th>
  );
}

/** Draws only the rows near the window, which all have one height, and asks for more as their end comes near. */
export function RunTable({ list, stats }: { list: RunList; stats?: RunStats }): JSX.Element {
  const body = useRef<HTMLTableSectionElement>(null);
  const [{ from, to, height }, setView] = useState({ from: 0, to: 0, height: 34 });
  const { runs } = list;

  function measure(): void {
    if (!body.current) return;
    const row = Number.parseFloat(getComputedStyle(body.current).getPropertyValue("--row"));
    // In steps, so that most scroll events draw nothing.
    const first = Math.floor(Math.max(0, -body.current.getBoundingClientRect().top) / row / 5) * 5;
    const view = { from: Math.max(0, first - SPARE), to: first + Math.ceil(innerHeight / row) + SPARE, height: row };
    if (view.from !== from || view.to !== to || row !== height) setView(view);
  }
  function move(step: number): void {
    const links = [...(body.current?.querySelectorAll("a") ?? [])];
    const isSeen = (link: Element): boolean => {
      const { top } = link.getBoundingClientRect();
      return top > COVERED_PX && top < innerHeight;
    };
    const last = links.findIndex((link) => runs[Number(link.dataset.row)]?.runId === list.focused && isSeen(link));
    (last < 0 ? links.find(isSeen) : (links[last + step] ?? links[last]))?.focus();
  }

  useListener(window, "scroll", measure);
  useListener(window, "resize", measure);
  useShortcuts({ j: () => move(1), k: () => move(-1), ArrowDown: () => move(1), ArrowUp: () => move(-1) });
  useLayoutEffect(() => {
    measure();
    if (to + SPARE >= runs.length && !list.error) list.more();
  });

  const padding = (rows: number): JSX.Element => (
    <tr class="padding" style={{ height: `${Math.max(0, rows) * height}px` }} />
  );
  return (
    <table class="runs" aria-label="Runs" aria-rowcount={list.cursor === null ? runs.length + 1 : -1}>
      <thead>
        <tr>
          <th class="status">Status</th>
          <Sortable by="time" />
          <th class="topic">Question</th>
          <th class="findings">Findings</th>
          <th class="agent">Agent</th>
          <th class="model">Model</th>
          <Sortable by="latency" />
          <Sortable by="inputTokens" />
          <Sortable by="outputTokens" />
          <Sortable by="cost" />
        </tr>
      </thead>
      <tbody
        ref={body}
        onFocusIn={({ target }) => {
          if (target instanceof HTMLElement) list.focused = runs[Number(target.dataset.row)]?.runId;
        }}
      >
        {from > 0 && padding(Math.min(from, runs.length))}
        {runs.slice(from, to).map((run, index) => (
          <KeptRow key={run.runId} run={run} index={from + index} stats={stats} />
        ))}
        {to < runs.length && padding(runs.length - to)}
      </tbody>
    </table>
  );
}
