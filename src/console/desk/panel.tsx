import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { Conversation } from "../../client/playground-types.ts";
import { useSide } from "../playground/side.tsx";
import { IconButton } from "../ui/buttons.tsx";
import { Problem } from "../ui/notices.tsx";
import { FileList } from "./files.tsx";
import { planOf, progressOf, Todos } from "./todos.tsx";
import { UploadButton } from "./upload.tsx";
import type { Desk } from "./use-desk.ts";

const NO_SETTINGS: Pick<Conversation, "settings"> = { settings: {} };

export function WorkspacePanel({ desk, onClose }: { desk: Desk; onClose(): void }): JSX.Element {
  const { thread, lost } = desk.playground;
  const [error, setError] = useState<unknown>();
  const [side, sides] = useSide(thread.conversation ?? NO_SETTINGS);
  const plan = planOf(thread.exchanges, side);
  const { files = [], complete = true } = desk.files.value ?? {};
  const artifacts = files.filter(({ artifact }) => artifact).sort((a, b) => b.modifiedAt - a.modifiedAt);
  const others = files.filter(({ artifact }) => !artifact).sort((a, b) => a.path.localeCompare(b.path));
  const upload = async (chosen: readonly File[]): Promise<void> =>
    setError((await desk.upload(chosen)).refusals.join(" "));
  return (
    <aside
      class="workspace"
      aria-label="Workspace"
      onDragOver={(event) => event.dataTransfer?.types.includes("Files") && event.preventDefault()}
      onDrop={(event) => {
        event.preventDefault();
        upload([...(event.dataTransfer?.files ?? [])]);
      }}
    >
      <header class="row">
        <h2 class="grow">Workspace</h2>
        <UploadButton onFiles={upload} />
        <IconButton icon="close" label="Close the workspace" onClick={onClose} />
      </header>
      <div class="stack">
        <Problem error={error || (!lost && desk.files.error)} />
        <section aria-label="To-dos">
          <h2>To-dos {plan.length > 0 && <span>{progressOf(plan)}</span>}</h2>
          {sides}
          <Todos plan={plan} busy={thread.busy} />
          {plan.length === 0 && <p class="muted small">The agent's plan shows here once it has one.</p>}
        </section>
        <section aria-label="Artifacts">
          <h2>Artifacts</h2>
          <FileList files={artifacts} desk={desk} onError={setError} />
          {artifacts.length === 0 && <p class="muted small">What the agent writes shows here.</p>}
        </section>
        <section aria-label="Files">
          <h2>Files</h2>
          <FileList files={others} desk={desk} onError={setError} />
          {desk.uploading && <p class="state busy">Uploading</p>}
          <p class="muted small">
            {others.length === 0
              ? "Drop files here for the agent to work on."
              : "Drag one into the message to refer to it."}
            {!complete && " There are too many to list them all."}
          </p>
        </section>
      </div>
    </aside>
  );
}

/** Stands in for the panel while that is closed. */
export function PlanLine({ desk, onOpen }: { desk: Desk; onOpen(): void }): JSX.Element | null {
  const plan = planOf(desk.playground.thread.exchanges, "a");
  const next = plan.find(({ status }) => status === "in_progress") ?? plan.find(({ status }) => status === "pending");
  if (!next) return null;
  return (
    <button type="button" class="plan-line" onClick={onOpen}>
      <span class="muted figure">To-dos {progressOf(plan)}</span>
      <span class="clip">{next.content}</span>
    </button>
  );
}
