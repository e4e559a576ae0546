import { join } from "node:path";
import type { Embedder } from "../../run/model.ts";
import type { ToolContext } from "../../run/tool.ts";
import { counted } from "../../text/amounts.ts";
import { clip } from "../../text/clip.ts";
import { messageOf } from "../../text/errors.ts";
import { realTarget } from "../fence.ts";
import { byMeaning, Mismatch } from "./by-meaning.ts";
import { byWords, type Hit } from "./by-words.ts";
import { type NoteRules, type Notes, notesIn } from "./notes.ts";
import { VectorIndex } from "./vectors.ts";

export interface SearchOptions extends NoteRules {
  home: string;
  workspace: string;
  /** Or a sentence on why there is none. */
  embedder: Embedder | string;
}

const MAX_OMISSIONS = 5;

const REMEDY = "The operator can rebuild it in the console's settings, or with picoclaw memory reindex.";

async function ranked(
  query: string,
  all: readonly Notes[],
  { embedder, home, mask }: SearchOptions,
  signal: AbortSignal,
): Promise<{ hits: Hit[]; method: string }> {
  const passages = all.flatMap((notes) => notes.passages);
  const fullText = async (why: string) => ({ hits: await byWords(query, passages), method: `by full text. ${why}` });
  try {
    const index = new VectorIndex(home);
    for (const notes of all)
      index.keepOnly(
        notes.folder,
        notes.passages.map(({ hash }) => hash),
      );
    if (typeof embedder === "string") return await fullText(embedder);
    const hits = passages.length > 0 ? await byMeaning(query, all, embedder, index, signal) : [];
    return { hits, method: `by meaning, with the model ${embedder.ref.name}.` };
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof Mismatch) return fullText(`${error.message} ${REMEDY}`);
    return fullText(`The search by meaning failed: ${clip(mask(messageOf(error)), 300)}`);
  }
}

/** The result says how it was searched and where each passage is from, since that is all that a trace has of it. */
export async function search(
  given: string,
  limit: number,
  options: SearchOptions,
  { root, signal }: ToolContext,
): Promise<string> {
  const query = options.mask(given);
  const [own, workspace] = await Promise.all([realTarget(root), realTarget(options.workspace)]);
  const all = await Promise.all([...new Set([workspace, own])].map((folder) => notesIn(folder, options, signal)));
  const { hits, method } = await ranked(query, all, options, signal);

  const passages = all.flatMap((notes) => notes.passages);
  const files = new Set(passages.map(({ folder, path }) => join(folder, path)));
  const omissions = all.flatMap((notes) => notes.omissions);
  const more = omissions.length > MAX_OMISSIONS ? ` And ${omissions.length - MAX_OMISSIONS} more.` : "";
  const head = [
    // The findings know an empty search by these words.
    hits.length === 0 && `No results for: ${clip(query, 100)}`,
    `Searched ${counted(passages.length, "passage")} of ${counted(files.size, "note")} ${method}`,
    omissions.length > 0 && `Left out: ${omissions.slice(0, MAX_OMISSIONS).join(" ")}${more}`,
  ];
  const found = hits.slice(0, limit).map(({ passage: { folder, path, first, last, text }, score }, place) => {
    const lines = first === last ? `line ${first}` : `lines ${first}-${last}`;
    return `[${place + 1}] ${folder === own ? path : join(folder, path)}, ${lines}, score ${score.toFixed(2)}\n${text}`;
  });
  return [head.filter(Boolean).join("\n"), ...found].join("\n\n");
}
