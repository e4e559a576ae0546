import type { ComponentChildren, JSX } from "preact";
import type { Trace } from "../../client/types.ts";
import { counted } from "../../text/amounts.ts";
import { pathOf } from "../shell/router.tsx";
import { useSession } from "../shell/session.tsx";
import { useWayBack } from "../shell/way-back.ts";
import { Badge, State } from "../ui/badge.tsx";
import { CopyButton } from "../ui/buttons.tsx";
import { Facts } from "../ui/facts.tsx";
import { Fold, Jump } from "../ui/fold.tsx";
import { duration, excerpt, moment, number, topic, usd } from "../ui/format.ts";
import { Markdown } from "../ui/markdown.tsx";

const PARTS = {
  findings: "Findings",
  prompt: "Prompt",
  calls: "Calls",
  steps: "Tokens",
  raw: "Raw",
  timeline: "Timeline",
};

function Relatives({ trace: { run, forkRunIds } }: { trace: Trace }): JSX.Element | null {
  const { runId, parentRunId, sourceRunId } = run;
  if (!parentRunId && !sourceRunId && forkRunIds.length === 0) return null;
  return (
    <p class="row wrap small">
      {parentRunId && <a href={pathOf("traces", parentRunId)}>A task of {parentRunId}</a>}
      {sourceRunId && (
        <a href={pathOf("traces", sourceRunId, "compare", runId)}>Compare with its source, {sourceRunId}</a>
      )}
      {forkRunIds.length > 0 && <span class="muted">Compare with a fork:</span>}
      {forkRunIds.map((id) => (
        <a key={id} class="mono" href={pathOf("traces", runId, "compare", id)}>
          {id.slice(0, 11)}
        </a>
      ))}
    </p>
  );
}

/** `children` are what can be done with the run. */
export function Heading({ trace, children }: { trace: Trace; children: ComponentChildren }): JSX.Element {
  const { run } = trace;
  const { channel, chat, inputTokens, cachedInputTokens, outputTokens } = run;
  const back = useWayBack().traces;
  const cached = cachedInputTokens > 0 ? ` (${number(cachedInputTokens)} cached)` : "";
  return (
    <header class="heading">
      <p class="row small">
        <a href={back}>Traces</a>
        <span class="muted">/</span>
        <span class="mono muted clip">{run.runId}</span>
        <CopyButton text={run.runId} label="Copy the id" />
        {run.mode !== "live" && <Badge>{run.mode}</Badge>}
        {run.trigger !== "message" && <Badge>{run.trigger}</Badge>}
      </p>
      <div class="row wrap">
        <h1 class="grow clip" dir="auto">
          {topic(run)}
        </h1>
        {children}
      </div>
      <Facts
        of={{
          Status: <State of={run.status} />,
          Model: `${run.provider}/${run.model}`,
          Latency: duration(run.latencyMs),
          Tokens:
            inputTokens + outputTokens > 0
              ? `${number(inputTokens)} in${cached}, ${number(outputTokens)} out`
              : "not reported",
          Cost: run.costUsd === null ? "unknown" : usd(run.costUsd),
          Started: moment(run.startedAt),
          Agent: run.agentId,
          Chat: chat && (
            <a href={`/traces?${new URLSearchParams({ channel, chat })}`}>{excerpt(`${channel}:${chat}`, 40)}</a>
          ),
          User: run.user,
          Credential: run.credential,
          Key: run.key,
        }}
      />
      <Relatives trace={trace} />
      <nav class="row wrap small parts" aria-label="Parts of the trace">
        {Object.entries({ ...PARTS, ...(run.error && { error: "Error" }) }).map(([id, name]) => (
          <Jump key={id} to={id}>
            {name}
          </Jump>
        ))}
      </nav>
    </header>
  );
}

function WhyNoText(): JSX.Element {
  const { keepsBodies } = useSession().info;
  return (
    <p class="notice" role="note">
      <strong>Only the skeleton of this run is stored.</strong> {keepsBodies ? "It ran with" : "This gateway runs with"}{" "}
      <code>PERSIST_PROMPT_BODIES=false</code>
      {keepsBodies && (
        <>
          , or <code>picoclaw forget</code> has removed its text
        </>
      )}
      . Steps, sizes, times and outcomes are here. Prompts, arguments, results and answers are not, so it cannot be
      replayed.
    </p>
  );
}

/** What was asked, and what came of it. */
export function Conversation({ trace: { run } }: { trace: Trace }): JSX.Element {
  return (
    <section aria-label="Question and answer" class="stack">
      {!run.hasBodies && <WhyNoText />}
      {run.gaps && run.gaps.length > 0 && (
        <div class="card list">
          <Fold
            summary={
              <span class="muted">It was imported, and its file leaves {counted(run.gaps.length, "thing")} open</span>
            }
          >
            {run.gaps.map((gap) => (
              <p key={gap}>{gap}</p>
            ))}
          </Fold>
        </div>
      )}
      {(run.hasBodies || run.error) && (
        <dl class="card dialogue">
          <dt>Question</dt>
          <dd class="verbatim" dir="auto">
            {run.question || topic(run)}
          </dd>
          <dt>Answer {run.answer && <CopyButton text={run.answer} label="Copy the answer" />}</dt>
          <dd>
            {run.answer ? (
              <Markdown text={run.answer} />
            ) : run.error ? (
              <Jump to="error" class="bad-text">
                None, as the run failed. See the error.
              </Jump>
            ) : (
              <span class="muted">
                {run.endedAt === null ? "Not yet." : run.status === "cancelled" ? "None: it was stopped." : "None."}
              </span>
            )}
          </dd>
        </dl>
      )}
    </section>
  );
}
