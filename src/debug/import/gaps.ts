/** What a file could not tell. These are stored with a run's skeleton, so none may quote the file. */
export const GAPS = {
  requests: "The requests are reconstructed, the responses are the file's entries, and the model's settings are ours.",
  prompt: "The system prompt is not in the file.",
  latestPrompt: "The system prompt is the session's latest, which may not be this turn's.",
  cutPrompt: "The system prompt is cut short.",
  schemas: "Some tools' definitions are missing or cut short, so they take any arguments.",
  offered: "The file does not tell exactly which tools were offered.",
  attempts: "Failed attempts that were retried are not in the file.",
  failure: "The kind of a failure is inferred from its wording.",
  usage: "Tokens and cost are not in the file for every model call.",
  summedUsage: "The calls' rounds are inferred from their order, and the last reply carries the usage of them all.",
  price: "The file has no price for these tokens, so the cost is unknown.",
  outcomes: "The file does not tell whether a tool call failed, except by a command's exit code.",
  durations: "Some tool calls have no duration.",
  times: "Some entries have no time.",
  question: "The message that began this turn is not in the file.",
  call: "A tool's result is in the file without the reply that asked for it.",
  result: "A tool call has no result in the file.",
  picture: "A picture or another part that is not text is left out.",
  lost: "Some values were cut short or dropped when the file was written.",
  damaged: "A line of the file, in this turn or before it, is missing or could not be read.",
  history: "Only the latest turns of a long session are kept as history.",
  summary: "A summary stands for earlier turns, and may be newer than this turn or overlap its history.",
  compacted: "The context was cut during this turn, and the later requests do not show that.",
  unfinished: "The file has no end for this turn.",
  newer: "The file's format is newer than the one that this version knows.",
  masked: "Whatever looked like a secret was masked on export.",
  fork: "It was a fork, and the run that it came from is not in the file.",
  parent: "It was a task, and the run that started it is not in the file.",
  delivery: "What was delivered to the chat is not in the file.",
} as const;

export type Gap = keyof typeof GAPS;

/** In the order above, and each once. */
export function sentencesFor(gaps: Iterable<Gap>): string[] {
  const found = new Set<string>(gaps);
  return Object.entries(GAPS).flatMap(([gap, sentence]) => (found.has(gap) ? [sentence] : []));
}

export function gapsIn(sentences: readonly string[]): Gap[] {
  return (Object.keys(GAPS) as Gap[]).filter((gap) => sentences.includes(GAPS[gap]));
}
