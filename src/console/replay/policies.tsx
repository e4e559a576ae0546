import type { JSX } from "preact";
import type { ToolPolicy, Trace } from "../../client/types.ts";
import { useSession } from "../shell/session.tsx";
import { Select } from "../ui/fields.tsx";

const OTHERS = "*";

/** By tool name. A map, since a tool may be called `constructor`. */
export type Policies = ReadonlyMap<string, { policy: ToolPolicy; mock?: string }>;

const LABELS: Readonly<Record<ToolPolicy, string>> = {
  reuse_result: "Reuse the recorded result",
  mock_result: "Return a result that I write",
  re_execute: "Run it again, for real",
  forbid_replay: "Fail the fork if it is called",
};

const REUSE = { policy: "reuse_result" } as const;

/** Each tool that was called is named, so that what its row shows is what holds, whatever is chosen for the others. */
export function firstPolicies({ tools, calls }: Trace): Policies {
  const called = [...tools.offered, ...tools.hidden].filter((tool) => calls.some(({ name }) => name === tool));
  return new Map(called.map((tool) => [tool, REUSE]));
}

/** Gives a tool of the run a row of its own. */
export function withTool(policies: Policies, tool: string | null, { tools }: Trace): Policies {
  const known = tool !== null && [...tools.offered, ...tools.hidden].includes(tool);
  return known && !policies.has(tool) ? new Map(policies).set(tool, REUSE) : policies;
}

export function PolicyFields({
  trace,
  policies,
  onChange,
}: {
  trace: Trace;
  policies: Policies;
  onChange(policies: Policies): void;
}): JSX.Element | null {
  const { scope } = useSession().info;
  const known = [...trace.tools.offered, ...trace.tools.hidden];
  const listed = [...policies.keys()].filter((tool) => tool !== OTHERS);
  if (known.length === 0) return null;
  const options = Object.entries(LABELS).filter(([policy]) => policy !== "re_execute" || scope === "admin") as [
    ToolPolicy,
    string,
  ][];
  const unlisted = known.filter((tool) => !listed.includes(tool));
  return (
    <fieldset class="stack">
      <legend>Tools</legend>
      {[...listed, ...(unlisted.length > 0 ? [OTHERS] : [])].map((tool) => {
        const name = tool === OTHERS ? "any other tool" : tool;
        const recorded = trace.calls.find((call) => call.name === tool)?.result ?? "";
        const { policy = "reuse_result", mock = recorded } = policies.get(tool) ?? {};
        const change = (more: { policy?: ToolPolicy; mock?: string }): void =>
          onChange(new Map(policies).set(tool, { policy, mock, ...more }));
        return (
          <div key={tool} class="policy">
            <span class={tool === OTHERS ? "muted" : "mono clip"}>{name}</span>
            <Select
              bare
              label={`Policy for ${name}`}
              value={policy}
              options={options}
              onChange={(chosen) => change({ policy: chosen })}
            />
            {policy === "mock_result" && (
              <textarea
                class="mono"
                rows={3}
                aria-label={`Result of ${name}`}
                value={mock}
                onInput={(event) => change({ mock: event.currentTarget.value })}
              />
            )}
          </div>
        );
      })}
      {unlisted.length > 0 && (
        <Select
          bare
          label="Add a tool"
          value=""
          options={[["", "Give another tool its own policy"], ...unlisted]}
          onChange={(tool) => onChange(withTool(policies, tool, trace))}
        />
      )}
      {[...policies.values()].some(({ policy }) => policy === "re_execute") && (
        <p class="notice warn">A tool that runs again has its real effects, and nobody is asked for approval.</p>
      )}
    </fieldset>
  );
}
