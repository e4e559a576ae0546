/* Patterns in this folder run on what anyone wrote, for every row of a list. They are given only pieces of bounded length. */

const MAX_SENTENCE = 400;

/** Of a long text, each end is read: a request stands before or after what was pasted, and a claim opens or closes an answer. */
const QUESTION_END = 400;
const ANSWER_END = 2000;

function ends(text: string, length: number): string {
  if (text.length <= 2 * length) return text;
  // The words that the cuts have broken go too, or half a number would pass for a figure.
  return `${text.slice(0, length).replace(/\S{1,40}$/, "")}\n${text.slice(-length).replace(/^\S+/, "")}`;
}

/** Without code blocks and block quotes, which are somebody else's words. */
function ownLines(text: string): string {
  const outside = text.split("```").filter((_, index) => index % 2 === 0);
  const lines = outside.join("\n").split("\n");
  return lines.filter((line) => !line.trimStart().startsWith(">")).join("\n");
}

function sentencesOf(text: string): string[] {
  return text
    .replaceAll("’", "'")
    .replaceAll("**", "")
    .split(/\n|(?<=[.!?]) /)
    .flatMap((sentence) => sentence.trim().slice(0, MAX_SENTENCE) || []);
}

export const askedIn = (question: string): string[] => sentencesOf(ends(ownLines(question), QUESTION_END));

export const saidIn = (answer: string): string[] => sentencesOf(ends(ownLines(answer), ANSWER_END));

/** A pattern of whole words in any case, from alternatives. */
export const anyOf = (...alternatives: string[]): RegExp => new RegExp(`\\b(?:${alternatives.join("|")})\\b`, "i");

/** The person wants to be told how, and not to have it done. */
export const WANTS_EXPLAINING = anyOf(
  "how (do|does|can|could|would|should) (i|you|we|one|it|the)|how to|how is|explain|teach|formula",
  "what (does|would|happens)|why (does|is|would)|should i|is it (safe|possible|ok)",
  "write (me )?an? (\\w+ ){0,2}(function|script|program|query|macro|regex)",
);

export const FILE_NAME =
  "[\\w-]{1,60}\\.(?:csv|tsv|xlsx?|jsonl?|txt|md|log|ya?ml|toml|pdf|docx?|html|py|ts|sh|conf|env)";

/** In lower case, without those too short to tell anything. */
export const wordsIn = (text: string): string[] =>
  text
    .slice(0, MAX_SENTENCE)
    .toLowerCase()
    .match(/[\p{L}\p{N}]{3,}/gu) ?? [];

export function shareAWord(a: string, b: string): boolean {
  const words = new Set(wordsIn(a));
  return wordsIn(b).some((word) => words.has(word));
}
