import MiniSearch from "minisearch";
import type { Passage } from "./notes.ts";

export interface Hit {
  passage: Passage;
  score: number;
}

const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]/u;

const segmenter = new Intl.Segmenter(undefined, { granularity: "word" });

/** Only Latin accents go. Other scripts' marks tell one word from another. */
const folded = (text: string): string =>
  text
    .normalize("NFKD")
    .replace(/(?<=[a-z])\p{M}+/giu, "")
    .normalize()
    .toLowerCase();

/** The segmenter is slow, so it gets only what has no spaces to go by. */
function wordsOf(text: string): string[] {
  return (folded(text).match(/[\p{L}\p{N}\p{M}]+/gu) ?? []).flatMap((run) =>
    UNSPACED.test(run)
      ? Array.from(segmenter.segment(run), ({ segment }) => segment)
      : run.replace(/(?<=..[^s])s$/, ""),
  );
}

/** Whether a word is long enough to stand for those that begin with it. */
const isStem = (word: string): boolean => word.length >= (UNSPACED.test(word) || /\p{sc=Hangul}/u.test(word) ? 2 : 4);

/** Best first, by BM25. */
export async function byWords(query: string, passages: readonly Passage[]): Promise<Hit[]> {
  const wanted = [...new Set(wordsOf(query))];
  const index = new MiniSearch({
    fields: ["text", "path"],
    tokenize: wordsOf,
    // It serves this one query, so other words would only fill the memory.
    processTerm: (word) => wanted.some((each) => word.startsWith(each)) && word,
  });
  const documents = passages.map(({ text, path }, id) => ({ id, text, path: path.replace(/\.\w+$/, "") }));
  await index.addAllAsync(documents, { chunkSize: 50 });
  return index.search(query, { prefix: isStem, boost: { path: 0.5 } }).flatMap(({ id, score }) => {
    const passage = passages[id];
    return passage ? { passage, score } : [];
  });
}
