import { randomUUID } from "node:crypto";
import type { Redis } from "ioredis";
import type { AskPeers, Peers } from "../../run/peers.ts";
import type { Topics } from "./topics.ts";

/** For a process that is paused. Ending a command can take a few seconds too. */
const ANSWER_MS = 8000;

/** A sliding window by the server's clock: the list has the times of the last `count` that were taken. */
const TAKE = `
  local count, ms, time = tonumber(ARGV[1]), tonumber(ARGV[2]), redis.call('TIME')
  local now = time[1] * 1000 + math.floor(time[2] / 1000)
  local oldest = redis.call('LINDEX', KEYS[1], count - 1)
  if oldest and oldest + ms > now then return oldest + ms - now end
  redis.call('LPUSH', KEYS[1], now)
  redis.call('LTRIM', KEYS[1], 0, count - 1)
  redis.call('PEXPIRE', KEYS[1], ms)
  return 0`;

interface Asked<Question> {
  from: string;
  answerTo: string;
  question: Question;
}

export class RedisPeers implements Peers {
  readonly #self = randomUUID();

  constructor(
    private readonly client: Redis,
    private readonly topics: Topics,
    private readonly prefix: string,
  ) {}

  takeQuota(name: string, count: number, ms: number): Promise<number | undefined> {
    return this.client.eval(TAKE, 1, `${this.prefix}:quota:${name}`, count, ms).then(Number, () => undefined);
  }

  confer<Question, Answer>(name: string, answer: (question: Question) => Promise<Answer>): AskPeers<Question, Answer> {
    const { topics } = this;
    topics.listen(`ask:${name}`, async ({ from, answerTo, question }: Asked<Question>) => {
      if (from !== this.#self) await topics.tell(answerTo, await answer(question)).catch(() => {});
    });
    return (question, enough) => this.#ask(`ask:${name}`, question, enough);
  }

  async #ask<Answer>(name: string, question: unknown, enough?: (answer: Answer) => boolean): Promise<Answer[]> {
    const { topics } = this;
    const answerTo = `answer:${randomUUID()}`;
    const answers: Answer[] = [];
    let expected = Number.POSITIVE_INFINITY;
    let finish = (): void => {};
    const finished = new Promise<void>((resolve) => {
      finish = resolve;
    });
    const timer = setTimeout(finish, ANSWER_MS);
    const stopListening = topics.listen(answerTo, (answer: Answer) => {
      if (answers.push(answer) >= expected || enough?.(answer)) finish();
    });
    try {
      await topics.listening();
      expected = (await topics.tell(name, { from: this.#self, answerTo, question })) - 1;
      if (answers.length < expected) await finished;
    } catch {
      // Redis is away, which /ready and the log say.
    }
    clearTimeout(timer);
    stopListening();
    return answers;
  }
}
