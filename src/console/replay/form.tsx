import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Checkpoint, CheckpointType, ForkRequest, Trace } from "../../client/types.ts";
import { useAction } from "../hooks/action.ts";
import { isSubmit } from "../hooks/listener.ts";
import { useKept } from "../shell/kept.tsx";
import { pathOf, useRoute } from "../shell/router.tsx";
import { useSession } from "../shell/session.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Select } from "../ui/fields.tsx";
import { FormEnd } from "../ui/form-end.tsx";
import { patchTo } from "./patch.ts";
import { firstPolicies, type Policies, PolicyFields, withTool } from "./policies.tsx";

/** No model's name and no file's has a NUL. */
const [CAPTURED, WRITTEN] = ["\0captured", "\0written"];

const MOMENTS: Readonly<Record<CheckpointType, (subject: string) => string>> = {
  before_prompt_build: () => "The start, with the prompt built from today's files",
  before_model_call: (model) => `before asking ${model}`,
  after_model_call: (model) => `after the reply of ${model}`,
  before_tool_call: (tool) => `before calling ${tool}`,
  after_tool_call: (tool) => `after the result of ${tool}`,
  agent_end: () => "The end",
};

function labelOf({ type, step, subject }: Checkpoint): string {
  return subject === undefined ? MOMENTS[type]("") : `Step ${step}, ${MOMENTS[type](subject)}`;
}

interface Choices {
  model: string;
  prompt: string;
  instructions: string;
  context: string;
  policies: Policies;
}

function firstChoices(trace: Trace, models: readonly string[]): Choices {
  const { run, routing, prompt, runtimeContext } = trace;
  return {
    // Another installation's model is most likely not here.
    model: run.mode === "imported" && !models.includes(routing.model) ? CAPTURED : "",
    prompt: "",
    instructions: prompt.find(({ name }) => name === "instructions")?.text ?? "",
    context: JSON.stringify(runtimeContext ?? {}, null, 2),
    policies: firstPolicies(trace),
  };
}

interface Props {
  trace: Trace;
  checkpoints: Checkpoint[];
  from: string | null;
  onClose(): void;
}

export function ReplayDialog({ trace, checkpoints, from, onClose }: Props): JSX.Element {
  const { api, info } = useSession();
  const { go, set, query } = useRoute();
  const action = useAction();
  const { run, runtimeContext } = trace;
  const kept = useKept<Choices>("replays");
  const [choices, setChoices] = useState(() => {
    const before = kept.get(run.runId) ?? firstChoices(trace, info.models);
    return { ...before, policies: withTool(before.policies, query.get("tool"), trace) };
  });
  kept.set(run.runId, choices);
  const { model, prompt, instructions, context, policies } = choices;
  const choose = (changes: Partial<Choices>): void => setChoices({ ...choices, ...changes });
  const checkpoint =
    from ?? (checkpoints.find(({ type }) => type === "before_model_call") ?? checkpoints[0])?.checkpointId ?? "";
  const versions = (info.agents.find(({ id }) => id === run.agentId) ?? info.agents[0])?.prompts ?? [];

  function request(): ForkRequest {
    const mocked = [...policies].filter(([, { policy }]) => policy === "mock_result");
    return {
      sourceRunId: run.runId,
      sourceCheckpointId: checkpoint,
      modelOverride: model === CAPTURED ? { mode: "captured" } : { model: model || undefined },
      ...(prompt === WRITTEN ? { instructions } : { promptVersion: prompt || undefined }),
      runtimeContextPatch: patchTo(context, runtimeContext ?? {}),
      toolPolicyMap: Object.fromEntries([...policies].map(([tool, { policy }]) => [tool, policy])),
      mockResults: Object.fromEntries(mocked.map(([tool, { mock = "" }]) => [tool, mock])),
    };
  }

  function submit(event: Event): void {
    event.preventDefault();
    action.run(async () => {
      const { forkRun } = await api.fork(request());
      go(pathOf("traces", run.runId, "compare", forkRun.runId));
    });
  }

  return (
    <Dialog title="Replay" kind="wide" onClose={onClose}>
      <form class="stack" onSubmit={submit} onKeyDown={(event) => isSubmit(event) && submit(event)}>
        <p class="muted">
          A fork takes over all before this point and goes on from there. It writes to no chat and to no history.
        </p>
        <Select
          label="From"
          value={checkpoint}
          options={checkpoints.map((each) => [each.checkpointId, labelOf(each)] as const)}
          onChange={(id) => set({ from: id }, { replace: true })}
        />
        <div class="pair">
          <Select
            label="Model"
            value={model}
            options={[
              ["", `As before (${trace.routing.model})`],
              [CAPTURED, "The recorded replies, at no cost"],
              ...info.models,
            ]}
            onChange={(name) => choose({ model: name })}
          />
          <Select
            label="Prompt"
            value={prompt}
            options={[
              ["", "As before"],
              [WRITTEN, "Instructions that I write"],
              ...versions.map((name) => [name, `prompts/${name}.md`] as const),
            ]}
            onChange={(version) => choose({ prompt: version })}
          />
        </div>
        {prompt === WRITTEN && (
          <label class="field">
            Instructions
            <textarea
              class="mono"
              rows={7}
              required
              value={instructions}
              onInput={(event) => choose({ instructions: event.currentTarget.value })}
            />
          </label>
        )}
        <label class="field">
          Runtime context
          <textarea
            class="mono"
            rows={6}
            spellcheck={false}
            value={context}
            onInput={(event) => choose({ context: event.currentTarget.value })}
          />
        </label>
        <PolicyFields trace={trace} policies={policies} onChange={(chosen) => choose({ policies: chosen })} />
        <FormEnd action={action} verb="Run the fork" onCancel={onClose} />
      </form>
    </Dialog>
  );
}
