import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { MAX_AUDIO_BYTES } from "../../client/limits.ts";
import { formatSize } from "../../text/amounts.ts";
import { messageOf } from "../../text/errors.ts";
import { useLatest } from "../hooks/listener.ts";
import { useLoad } from "../hooks/load.ts";
import { useSession } from "../shell/session.tsx";
import { IconButton } from "../ui/buttons.tsx";
import { FilePicker } from "../ui/file-picker.tsx";
import { canRecord, record } from "./recording.ts";

interface Props {
  onText(text: string): void;
  /** Gets undefined when a new try begins. */
  onError(error: unknown): void;
}

const PHASES = { asking: "Waiting…", recording: "Recording", transcribing: "Transcribing…" };

/** One try. `finish` ends the recording, and `cancel` drops it with all that would follow. */
interface Take {
  finish: AbortController;
  cancel: AbortController;
}

export function Dictate(props: Props): JSX.Element | null {
  const { api, readOnly } = useSession();
  const { value: role } = useLoad(async () => (await api.roles.get()).roles.transcription, [api]);
  const [phase, setPhase] = useState<keyof typeof PHASES>();
  const [refused, setRefused] = useState(false);
  const latest = useLatest(props);
  const take = useRef<Take | undefined>(undefined);

  // What has been said is still transcribed for the message that it was meant for.
  useLayoutEffect(() => () => take.current?.finish.abort(), []);

  async function dictate(listen: (stop: AbortSignal) => Promise<Blob>): Promise<void> {
    const own = { finish: new AbortController(), cancel: new AbortController() };
    const { signal } = own.cancel;
    take.current = own;
    props.onError(undefined);
    try {
      if (role?.problem) throw new Error(role.problem);
      const audio = await listen(own.finish.signal);
      signal.throwIfAborted();
      if (audio.size > MAX_AUDIO_BYTES) throw new Error(`A recording may have up to ${formatSize(MAX_AUDIO_BYTES)}.`);
      // Taken now, since another conversation may be shown by the time that the words come.
      const { onText } = latest.current;
      setPhase("transcribing");
      const { text } = audio.size > 0 ? await api.roles.transcribe(audio, signal) : { text: "" };
      if (!text) throw new Error("No speech was heard.");
      onText(text);
    } catch (error) {
      if (!signal.aborted) latest.current.onError(error);
    }
    if (take.current === own) setPhase(undefined);
  }

  function fromMicrophone(stop: AbortSignal): Promise<Blob> {
    setPhase("asking");
    return record(stop, () => stop.aborted || setPhase("recording")).catch((error: unknown) => {
      if (!stop.aborted) setRefused(true);
      throw new Error(`The microphone cannot be used: ${messageOf(error)}. You can choose an audio file instead.`);
    });
  }

  function cancel(): void {
    take.current?.cancel.abort();
    take.current?.finish.abort();
    setPhase(undefined);
  }

  if (!role?.model) return null;
  const off = (label: string): string => (readOnly ? `${label}. ${readOnly}` : label);
  return (
    <span class={`dictate row ${phase ?? ""}`}>
      {canRecord() && (
        // One button for both, so that the key that starts a recording ends it too.
        <IconButton
          icon={phase === "recording" ? "check" : "microphone"}
          label={phase === "recording" ? "Finish dictating" : off("Dictate")}
          disabled={Boolean(readOnly)}
          onClick={() => (phase ? phase === "recording" && take.current?.finish.abort() : dictate(fromMicrophone))}
        />
      )}
      {(refused || !canRecord()) && (
        <FilePicker accept="audio/*,.webm,.mp4" onFiles={([file]) => dictate(async () => file)}>
          {(choose) =>
            !phase && (
              <IconButton
                icon="upload"
                label={off("Transcribe an audio file")}
                disabled={Boolean(readOnly)}
                onClick={choose}
              />
            )
          }
        </FilePicker>
      )}
      {phase && (
        <>
          <span role="status" class="muted small clip">
            {PHASES[phase]}
          </span>
          <IconButton icon="close" label="Cancel dictating" onClick={cancel} />
        </>
      )}
    </span>
  );
}
