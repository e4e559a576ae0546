import { isObject } from "../run/messages.ts";
import type { Transcriber } from "../run/model.ts";
import type { Endpoint } from "./catalogue.ts";
import { sideRoute } from "./side-route.ts";

/** OpenAI's `/audio/transcriptions`, which Groq, Mistral and the local Whisper servers speak too. */
export function transcriber(endpoint: Endpoint): Transcriber {
  const { ref } = endpoint;
  const ask = sideRoute(endpoint, "/audio/transcriptions");
  return {
    ref,
    async transcribe(audio, signal) {
      const form = new FormData();
      form.set("model", ref.id);
      form.set("file", audio);
      const encoded = new Response(form);
      const result = await ask(Buffer.from(await encoded.arrayBuffer()), signal, Object.fromEntries(encoded.headers));
      if (isObject(result) && typeof result.text === "string") return result.text.trim();
      throw new Error("The response is not a transcription. Check api_base.");
    },
  };
}
