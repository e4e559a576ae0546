import type { JSX } from "preact";
import type { Finding, Trace, TraceCall } from "../../client/types.ts";
import { Jump } from "../ui/fold.tsx";
import { FINDINGS } from "../ui/format.ts";
import { Icon } from "../ui/icon.tsx";
import { Markdown } from "../ui/markdown.tsx";

const MAX_LINKS = 8;

/** Where to look if a finding is about no call. */
const SECTIONS: Readonly<Partial<Record<Finding["code"], [id: string, name: string]>>> = {
  context_bloat: ["steps", "Tokens by step"],
  cost_outlier: ["steps", "Cost by step"],
  output_truncated: ["raw", "Raw response"],
  model_fallback: ["raw", "The attempts"],
  empty_result: ["prompt", "System prompt"],
};

function Card({
  finding: { code, message, callIds = [] },
  calls,
}: {
  finding: Finding;
  calls: TraceCall[];
}): JSX.Element {
  const about = calls.filter(({ callId }) => callIds.includes(callId)).slice(-MAX_LINKS);
  const [section, name] = SECTIONS[code] ?? ["calls", "Tool calls"];
  return (
    <article class="finding" aria-label={FINDINGS[code]}>
      <h3 class="row">
        <Icon name="warning" /> {FINDINGS[code]} <span class="mono muted small">{code}</span>
      </h3>
      <Markdown text={message} />
      <p class="row wrap small">
        <span class="muted">Evidence:</span>
        {about.map((call) => (
          <Jump key={call.callId} to={`call-${call.callId}`}>
            {call.name}, step {call.step}
          </Jump>
        ))}
        {about.length === 0 && <Jump to={section}>{name}</Jump>}
      </p>
    </article>
  );
}

export function Findings({ trace: { run, calls } }: { trace: Trace }): JSX.Element {
  return (
    <section id="findings" aria-label="Findings">
      <h2>Findings</h2>
      <div class="stack">
        {run.findings.map((finding) => (
          <Card key={finding.code} finding={finding} calls={calls} />
        ))}
        {run.findings.length === 0 && <p class="muted">No rule found a fault. That is no proof of a good answer.</p>}
      </div>
    </section>
  );
}
