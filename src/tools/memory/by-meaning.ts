import type { Embedder, ModelRef } from "../../run/model.ts";
import type { Hit } from "./by-words.ts";
import type { Notes } from "./notes.ts";
import type { IndexState, Space, VectorIndex } from "./vectors.ts";

/** Texts in one request. Providers' limits start as low as this. */
const BATCH = 10;

/** The index cannot serve the model that is set, until it is rebuilt. */
export class Mismatch extends Error {}

export const modelOf = ({ provider, id }: ModelRef): string => `${provider}/${id}`;

export function mismatchOf({ space, seen }: IndexState, ref: ModelRef): string | undefined {
  const model = modelOf(ref);
  if (!space) return undefined;
  if (space.model !== model) return `The index was built with ${space.model}, and the model is now ${model}.`;
  if (seen?.model !== model || seen.size === space.size) return undefined;
  return `The index holds vectors of ${space.size} numbers, and ${model} now gives ${seen.size}.`;
}

/** Also notes the vector's size in the index, from where the console learns of a change. */
export async function embedOne(
  text: string,
  embedder: Embedder,
  index: VectorIndex,
  signal: AbortSignal,
): Promise<[Float32Array, Space]> {
  const [vector = new Float32Array()] = await embedder.embed([text], signal);
  const space = { model: modelOf(embedder.ref), size: vector.length };
  index.saw(space);
  return [vector, space];
}

/** Each batch is saved as it comes, so work that is stopped or fails need not be paid for again. */
export async function embedAll(
  { folder, passages }: Pick<Notes, "folder" | "passages">,
  space: Space,
  embedder: Embedder,
  index: VectorIndex,
  signal: AbortSignal,
): Promise<void> {
  const waiting = [...new Map(passages.map(({ hash, text }) => [hash, text]))];
  for (let batch = waiting.splice(0, BATCH); batch.length > 0; batch = waiting.splice(0, BATCH)) {
    const vectors = await embedder.embed(
      batch.map(([, text]) => text),
      signal,
    );
    if (vectors[0]?.length !== space.size) throw new Error("The model's vectors differ in size from call to call.");
    index.add(folder, space, new Map(vectors.map((vector, place) => [batch[place]?.[0] ?? "", vector])));
  }
}

function cosine(a: Float32Array, b: Float32Array): number {
  let [both, ofA, ofB] = [0, 0, 0];
  for (let place = 0; place < a.length; place++) {
    const x = a[place] ?? 0;
    const y = b[place] ?? 0;
    both += x * y;
    ofA += x * x;
    ofB += y * y;
  }
  return both / Math.sqrt(ofA * ofB) || 0;
}

/** Best first. Embeds the passages that the index lacks. */
export async function byMeaning(
  query: string,
  all: readonly Notes[],
  embedder: Embedder,
  index: VectorIndex,
  signal: AbortSignal,
): Promise<Hit[]> {
  const expectFit = (state: IndexState): void => {
    const mismatch = mismatchOf(state, embedder.ref);
    if (mismatch) throw new Mismatch(mismatch);
  };
  // Another model shows without a call. The size is asked anew, since the server may have been put right.
  expectFit({ ...index.state(), seen: undefined });
  const [wanted, space] = await embedOne(query, embedder, index, signal);
  expectFit(index.state());
  const hits: Hit[] = [];
  for (const { folder, passages } of all) {
    const scored = (): Map<string, number> => index.measured(folder, space, (vector) => cosine(wanted, vector));
    const known = scored();
    const lacking = passages.filter(({ hash }) => !known.has(hash));
    await embedAll({ folder, passages: lacking }, space, embedder, index, signal);
    const scores = lacking.length > 0 ? scored() : known;
    hits.push(...passages.map((passage) => ({ passage, score: scores.get(passage.hash) ?? 0 })));
  }
  return hits.filter(({ score }) => score > 0).sort((a, b) => b.score - a.score);
}
