import type { JSX } from "preact";
import type { TraceAttempt } from "../../client/types.ts";
import { useLoad } from "../hooks/load.ts";
import { useStored } from "../hooks/stored.ts";
import { useSession } from "../shell/session.tsx";
import { Code } from "../ui/code.tsx";
import { Tabs } from "../ui/fields.tsx";
import { size } from "../ui/format.ts";
import { Pending } from "../ui/notices.tsx";

/** One attempt's HTTP bodies. They are as large as the whole context, so they load only when shown. */
export function Raw({ runId, attempt }: { runId: string; attempt: TraceAttempt }): JSX.Element {
  const { api } = useSession();
  const [form, setForm] = useStored<"indented" | "exact">("raw-form", "indented");
  const ids = [attempt.requestCheckpointId, attempt.responseCheckpointId];
  const { value, error, reload } = useLoad(
    () => Promise.all(ids.map(async (id) => (id ? (await api.getCheckpoint(runId, id)).checkpoint : undefined))),
    ids,
  );
  if (!value) return <Pending error={error} retry={reload} />;
  const [asked, answered] = value;
  const body = (label: string, text: string | undefined, otherwise: string): JSX.Element =>
    text === undefined ? (
      <p class="muted">{otherwise}</p>
    ) : (
      <Code json={form === "indented"} text={text} label={label} />
    );
  return (
    <>
      <div class="row">
        <p class="caption grow">
          Request <span>{size(attempt.requestBytes)}</span>
        </p>
        <Tabs<typeof form>
          kind="segments"
          label="Form"
          tabs={{ indented: "Indented", exact: "As sent" }}
          current={form}
          onChoose={setForm}
        />
      </div>
      {asked?.reconstructed && (
        <p class="notice">No provider was sent this request. It is put together from the record.</p>
      )}
      {body("Request", asked?.request, asked ? "Not stored." : "It failed before a request was written.")}
      <p class="caption">Response {attempt.httpStatus && <span>HTTP {attempt.httpStatus}</span>}</p>
      {body("Response", answered?.response, answered ? "Not stored." : "None is on record.")}
    </>
  );
}
