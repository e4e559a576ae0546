import { listOr, objectOr } from "../run/messages.ts";
import type { Painter } from "../run/model.ts";
import type { Endpoint } from "./catalogue.ts";
import { sideRoute } from "./side-route.ts";

/** OpenAI's `/images/generations`. */
export function painter(endpoint: Endpoint): Painter {
  const { ref, extraBody } = endpoint;
  const ask = sideRoute(endpoint, "/images/generations");
  return {
    ref,
    async paint(prompt, size, signal) {
      // No `response_format`: the gpt-image models refuse it, and either form of answer will do.
      const body = JSON.stringify({ model: ref.id, prompt: prompt.toWellFormed(), size, ...extraBody });
      const { b64_json: base64, url } = objectOr(listOr(objectOr(await ask(body, signal)).data)[0]);
      if (typeof base64 === "string" && base64) return Buffer.from(base64, "base64");
      if (typeof url !== "string" || !URL.canParse(url))
        throw new Error("The response holds no picture. Check api_base.");
      return url.startsWith("data:") ? Buffer.from(url.slice(url.indexOf(",") + 1), "base64") : new URL(url);
    },
  };
}
