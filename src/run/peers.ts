/** Resolves with the answers that came in time, or as soon as one is `enough`. */
export type AskPeers<Question, Answer> = (
  question: Question,
  enough?: (answer: Answer) => boolean,
) => Promise<Answer[]>;

/** The other processes of a cluster. Nothing here fails: while they are out of reach, it is as if there were none. */
export interface Peers {
  /** Takes one of the `count` that all share in any `ms`. Resolves with 0, or how long until one is free, or nothing. */
  takeQuota(name: string, count: number, ms: number): Promise<number | undefined>;
  /** Answers the others' questions of that name, and returns how to ask them. `answer` must not throw. */
  confer<Question, Answer>(name: string, answer: (question: Question) => Promise<Answer>): AskPeers<Question, Answer>;
}
