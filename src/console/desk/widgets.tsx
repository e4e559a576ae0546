import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { TraceCall } from "../../client/types.ts";
import { MASK } from "../../text/mask.ts";
import { useAction } from "../hooks/action.ts";
import { useSession } from "../shell/session.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Markdown } from "../ui/markdown.tsx";
import { Problem } from "../ui/notices.tsx";
import { VisualFrame } from "../visual/frame.tsx";
import { acceptedArguments } from "./arguments.ts";
import { type Cell, Table, textIn } from "./table.tsx";
import type { Desk } from "./use-desk.ts";

/** Each has the list that its kind needs. */
interface WidgetArguments {
  kind: "metrics" | "table" | "steps";
  title?: string;
  metrics: { label: Cell; value: Cell; note?: Cell }[];
  columns: Cell[];
  rows: Cell[][];
  steps: { title: Cell; detail?: Cell }[];
}

function Widget({ kind, title, metrics, columns, rows, steps }: WidgetArguments): JSX.Element {
  return (
    <figure class="widget" aria-label={title || "Widget"}>
      {title && <figcaption dir="auto">{title}</figcaption>}
      {kind === "metrics" && (
        <dl class="metrics">
          {metrics.map(({ label, value, note }) => (
            <div class="card" dir="auto">
              <dt class="muted small">{textIn(label)}</dt>
              <dd>{textIn(value)}</dd>
              {textIn(note) && <dd class="muted small">{textIn(note)}</dd>}
            </div>
          ))}
        </dl>
      )}
      {kind === "table" && <Table columns={columns} rows={rows} />}
      {kind === "steps" && (
        <ol class="steps card">
          {steps.map((step) => (
            <li dir="auto">
              <strong>{textIn(step.title)}</strong>
              <p class="muted verbatim">{textIn(step.detail)}</p>
            </li>
          ))}
        </ol>
      )}
    </figure>
  );
}

function Visual({ title, html }: { title: string; html: string }): JSX.Element {
  const [full, setFull] = useState(false);
  return (
    <>
      <VisualFrame html={html} title={title} onExpand={() => setFull(true)} />
      {full && (
        <Dialog kind="full" title={title} onClose={() => setFull(false)}>
          <div class="preview">
            <VisualFrame fill html={html} title={title} />
          </div>
        </Dialog>
      )}
    </>
  );
}

function Actions({ actions, desk }: { actions: { label: string; message?: Cell }[]; desk: Desk }): JSX.Element {
  const { readOnly } = useSession();
  const { thread, ask, compose } = desk.playground;
  const sending = useAction();
  return (
    <>
      <fieldset
        class="choices next"
        aria-label="Next steps"
        disabled={Boolean(readOnly) || thread.busy || sending.busy}
      >
        {actions.map(({ label, message }) => {
          const text = textIn(message).trim() || label;
          // What was masked has to be put back by the person.
          const press = (): unknown =>
            text.includes(MASK) ? compose({ text: thread.unsent.text + text }) : sending.run(() => ask({ text }));
          return (
            <button type="button" dir="auto" title={text} onClick={press}>
              {label}
            </button>
          );
        })}
      </fieldset>
      <Problem error={sending.error} />
    </>
  );
}

type Arguments = WidgetArguments &
  Parameters<typeof Visual>[0] &
  Pick<Parameters<typeof Actions>[0], "actions"> & { question: string; content: string; chat_id?: unknown };

/** What a call has for the person to see, if anything. */
export function Shown({ call, desk }: { call: TraceCall; desk: Desk }): JSX.Element | null {
  const args = useMemo(() => acceptedArguments<Arguments>(call), [call.arguments, call.outcome]);
  if (!args) return null;
  switch (call.name) {
    case "show_widget":
      return <Widget {...args} />;
    case "show_visual":
      return <Visual title={args.title} html={args.html} />;
    case "show_actions":
      return <Actions actions={args.actions} desk={desk} />;
    case "message":
      return args.chat_id ? null : <Markdown text={args.content} />;
    case "ask_user":
      return (
        <div class="answered stack">
          <Markdown text={args.question} />
          <p class="verbatim" dir="auto">
            <span class="muted">Answer: </span>
            {call.result}
          </p>
        </div>
      );
    default:
      return null;
  }
}
