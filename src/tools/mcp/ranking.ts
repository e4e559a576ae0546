import MiniSearch from "minisearch";
import type { ToolSpec } from "../../run/tool.ts";

const UNSPACED = /([\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}]+)/u;

/** A shorter piece turns up inside too many words. */
const MIN_PIECE = 4;

/** Text with no spaces between its words is taken by characters and pairs of them. */
function wordsOf(text: string): string[] {
  return text.split(UNSPACED).flatMap((run, index) => {
    if (index % 2 === 1) return [...run].flatMap((char, at, all) => (at > 0 ? [char, all[at - 1] + char] : char));
    const plain = run.normalize("NFKD").replace(/\p{M}/gu, "");
    const words = plain.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2").toLowerCase();
    return (words.match(/[\p{L}\p{N}]+/gu) ?? []).map((word) => word.replace(/(?<=..[^s])s$/, ""));
  });
}

/** Names are in lower case, so `getWeather` is one word. A search by prefix finds `weather` among its tails. */
function tailsOf(word: string): string[] {
  return Array.from({ length: word.length - MIN_PIECE }, (_, index) => word.slice(index + 1));
}

/** Best first, by BM25. */
export function ranked(tools: readonly ToolSpec[], query: string): ToolSpec[] {
  const index = new MiniSearch({ fields: ["name", "tails", "description"], tokenize: wordsOf });
  index.addAll(
    tools.map(({ name, description }, id) => {
      const bare = name.replace(/^mcp_/, "");
      return { id, name: bare, description, tails: wordsOf(bare).flatMap(tailsOf).join(" ") };
    }),
  );
  const hits = index.search(query, { boost: { name: 2, tails: 0.5 }, prefix: ({ length }) => length >= MIN_PIECE });
  return hits.flatMap(({ id }) => tools[id] ?? []);
}
