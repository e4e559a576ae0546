import { isObject } from "../run/messages.ts";
import type { Transcriber } from "../run/model.ts";
import { formatDuration } from "../text/duration.ts";
import { messageOf } from "../text/errors.ts";
import type { Endpoint } from "./catalogue.ts";
import { refusal } from "./failures.ts";

/** OpenAI's `/audio/transcriptions`, which Groq, Mistral and the local Whisper servers speak too. */
export function transcriber({ ref, base, headers, timeoutMs }: Endpoint): Transcriber {
  const url = new URL(base);
  url.pathname = `${url.pathname.replace(/\/$/, "")}/audio/transcriptions`;
  return {
    ref,
    async transcribe(audio, signal) {
      const body = new FormData();
      body.set("model", ref.id);
      body.set("file", audio);
      const deadline = AbortSignal.timeout(timeoutMs);
      const response = await fetch(url, {
        method: "POST",
        headers,
        body,
        redirect: "error",
        signal: AbortSignal.any([signal, deadline]),
      }).catch((error: Error) => {
        const cause = deadline.aborted ? `no answer in ${formatDuration(timeoutMs)}` : messageOf(error.cause ?? error);
        throw new Error(`${url.host}: ${cause}`);
      });
      if (!response.ok) throw refusal(response.status, {}, await response.text());
      const result: unknown = await response.json().catch(() => undefined);
      if (isObject(result) && typeof result.text === "string") return result.text.trim();
      throw new Error("The response is not a transcription. Check api_base.");
    },
  };
}
