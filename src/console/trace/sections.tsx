import type { JSX } from "preact";
import type { Trace, TraceAttempt } from "../../client/types.ts";
import { counted } from "../../text/amounts.ts";
import { Badge, State, toneOf } from "../ui/badge.tsx";
import { Code, Json } from "../ui/code.tsx";
import { Share } from "../ui/facts.tsx";
import { Fold } from "../ui/fold.tsx";
import { attemptState, duration, number, size, usd } from "../ui/format.ts";
import { Markdown } from "../ui/markdown.tsx";
import { Call } from "./call.tsx";
import { Raw } from "./raw.tsx";

type Section = (props: { trace: Trace }) => JSX.Element | null;

const Prompt: Section = ({ trace: { prompt, tools, runtimeContext, history } }) => {
  const total = prompt.reduce((sum, { bytes }) => sum + bytes, 0);
  const row = (name: string, about: string): JSX.Element => (
    <>
      <span class="name">{name}</span>
      <span class="muted clip grow">{about}</span>
    </>
  );
  return (
    <section id="prompt" aria-label="System prompt">
      <h2>
        System prompt{" "}
        <span>
          {size(total)}
          {history &&
            history.turns > 0 &&
            `, and then ${counted(history.turns, "earlier turn")} of ${size(history.bytes)}`}
        </span>
      </h2>
      <div class="card list">
        {prompt.map(({ name, source, version, bytes, text }) => (
          <Fold
            key={name}
            id={`part-${name}`}
            summary={
              <>
                <strong class="mono clip name">{name}</strong>
                <span class="muted clip grow">{source}</span>
                <span class="mono muted wide-only" title="Its version">
                  {version}
                </span>
                <Share of={bytes / total} />
                <span class="muted figure">{size(bytes)}</span>
              </>
            }
          >
            {text === null ? <p class="muted">Not stored.</p> : <Code text={text} label={name} />}
          </Fold>
        ))}
        {runtimeContext && (
          <Fold summary={row("Runtime context", "rides with the question")}>
            <Json value={runtimeContext} label="Runtime context" />
          </Fold>
        )}
        <Fold summary={row("Tools", `${tools.offered.length} offered, ${tools.withheld.length} withheld`)}>
          <p class="mono">{tools.offered.join(", ") || "None was offered."}</p>
          {tools.hidden.length > 0 && (
            <p class="muted">Hidden until a search reveals them: {tools.hidden.join(", ")}</p>
          )}
          {tools.withheld.map(({ name, reason }) => (
            <p key={name} class="muted">
              <code>{name}</code> is withheld: {reason}
            </p>
          ))}
        </Fold>
      </div>
    </section>
  );
};

const Calls: Section = ({ trace: { calls, run } }) => (
  <section id="calls" aria-label="Tool calls">
    <h2>
      Tool calls <span>{calls.length}</span>
    </h2>
    {calls.length === 0 ? (
      <p class="muted">The model called no tool.</p>
    ) : (
      <div class="card list">
        {calls.map((call) => (
          <Call key={call.callId} call={call} ended={run.endedAt !== null} inTrace />
        ))}
      </div>
    )}
  </section>
);

const Steps: Section = ({ trace: { attempts, run } }) => {
  const most = Math.max(...attempts.map(({ inputTokens }) => inputTokens ?? 0));
  const figures = (
    of: Pick<TraceAttempt, "inputTokens" | "cachedInputTokens" | "outputTokens" | "costUsd">,
  ): JSX.Element[] =>
    [number(of.inputTokens), number(of.cachedInputTokens), number(of.outputTokens), usd(of.costUsd)].map((text) => (
      <td class="number">{text}</td>
    ));
  return (
    <section id="steps" aria-label="Tokens and cost">
      <h2>Tokens and cost</h2>
      <div class="card scrolls">
        <table class="plain">
          <thead>
            <tr>
              <th>Step</th>
              <th>Model</th>
              <th>Outcome</th>
              <th class="wide-only">Input</th>
              {["In", "Cached", "Out", "Cost", "Time"].map((name) => (
                <th key={name} class="number">
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {attempts.map((attempt) => (
              <tr>
                <td>{attempt.step}</td>
                <td>
                  {attempt.model} {attempt.replayed && <Badge>replayed</Badge>}
                </td>
                <td>
                  <State of={attemptState(attempt, run.endedAt !== null)} />
                </td>
                <td class="wide-only">
                  {Boolean(attempt.inputTokens) && <Share of={(attempt.inputTokens ?? 0) / most} />}
                </td>
                {figures(attempt)}
                <td class="number">{duration(attempt.durationMs)}</td>
              </tr>
            ))}
          </tbody>
          <tfoot>
            <tr>
              <th colSpan={3}>Total</th>
              <td class="wide-only" />
              {figures(run)}
              <td class="number">{duration(attempts.reduce((sum, { durationMs }) => sum + (durationMs ?? 0), 0))}</td>
            </tr>
          </tfoot>
        </table>
      </div>
    </section>
  );
};

const Exchanges: Section = ({ trace: { attempts, run } }) => (
  <section id="raw" aria-label="Raw requests and responses">
    <h2>Raw requests and responses</h2>
    {attempts.length === 0 ? (
      <p class="muted">No model was asked.</p>
    ) : (
      <div class="card list">
        {attempts.map((attempt, index) => {
          const state = attemptState(attempt, run.endedAt !== null);
          const summary = (
            <>
              <strong class="name">Step {attempt.step}</strong>
              <span class="muted clip grow">
                {attempt.provider}/{attempt.model}
              </span>
              <State of={state} />
              <span class="muted figure">{size(attempt.requestBytes)}</span>
            </>
          );
          return (
            <Fold id={`attempt-${index}`} tone={toneOf(state)} summary={summary}>
              {attempt.error && <p class="notice bad verbatim">{attempt.error}</p>}
              <Raw runId={run.runId} attempt={attempt} />
            </Fold>
          );
        })}
      </div>
    )}
  </section>
);

const Failure: Section = ({ trace: { run } }) =>
  run.error && (
    <section id="error" aria-label="Error">
      <h2>Error</h2>
      <div class="notice bad">
        <Markdown text={run.error.message} />
      </div>
    </section>
  );

/** All that follows the findings, in the order in which one looks for a cause. */
export const Evidence: Section = ({ trace }) => (
  <>
    <Prompt trace={trace} />
    <Calls trace={trace} />
    <Steps trace={trace} />
    <Exchanges trace={trace} />
    <Failure trace={trace} />
  </>
);
