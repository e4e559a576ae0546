import { type Json, listOr, objectOr } from "../run/messages.ts";
import type { Embedder } from "../run/model.ts";
import type { Endpoint } from "./catalogue.ts";
import { sideRoute } from "./side-route.ts";

const vectorOf = (numbers: Json | undefined): Float32Array =>
  Float32Array.from(listOr(numbers), (each) => (typeof each === "number" ? each : Number.NaN));

/** OpenAI's `/embeddings`. */
export function embedder(endpoint: Endpoint): Embedder {
  const { ref, extraBody } = endpoint;
  const ask = sideRoute(endpoint, "/embeddings");
  return {
    ref,
    async embed(texts, signal) {
      const input = texts.map((text) => text.toWellFormed());
      const body = JSON.stringify({ model: ref.id, input, encoding_format: "float", ...extraBody });
      const vectors = listOr(objectOr(await ask(body, signal)).data)
        .map(objectOr)
        // The list need not be in the order of the texts.
        .sort((a, b) => Number(a.index ?? 0) - Number(b.index ?? 0))
        .map(({ embedding }) => vectorOf(embedding));
      const size = vectors[0]?.length;
      const sound = (vector: Float32Array): boolean => vector.length === size && vector.every(Number.isFinite);
      if (size && vectors.length === texts.length && vectors.every(sound)) return vectors;
      throw new Error("The response does not hold a vector for each text. Check api_base and the model's id.");
    },
  };
}
