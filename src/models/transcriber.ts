import { isObject } from "../run/messages.ts";
import type { Transcriber } from "../run/model.ts";
import { parsedJson } from "../text/json.ts";
import type { Endpoint } from "./catalogue.ts";
import { type Connection, connectionTo, urlOf } from "./connection.ts";
import { Exchange } from "./exchange.ts";

/** OpenAI's `/audio/transcriptions`, which Groq, Mistral and the local Whisper servers speak too. */
export function transcriber(endpoint: Endpoint): Transcriber {
  const { ref, base, protocol } = endpoint;
  if (protocol === "anthropic" || protocol === "gemini")
    throw new Error(`The model "${ref.name}" uses ${ref.provider}, which has no /audio/transcriptions.`);
  const url = urlOf(base, "/audio/transcriptions");
  let connecting: Promise<Connection> | undefined;
  return {
    ref,
    async transcribe(audio, signal) {
      const form = new FormData();
      form.set("model", ref.id);
      form.set("file", audio);
      const encoded = new Response(form);
      const headers = { ...endpoint.headers, ...Object.fromEntries(encoded.headers) };
      const body = Buffer.from(await encoded.arrayBuffer());
      connecting ??= connectionTo(endpoint);
      const exchange = new Exchange();
      await exchange.run({ ...(await connecting), url, headers, body, signal, onData: () => false });
      const result = parsedJson(exchange.received);
      if (isObject(result) && typeof result.text === "string") return result.text.trim();
      throw new Error("The response is not a transcription. Check api_base.");
    },
  };
}
