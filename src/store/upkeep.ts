import { type Turn, textParts, withoutImages } from "../run/messages.ts";
import { getBody } from "./bodies.ts";
import type { Database, Sql } from "./database.ts";
import { replaceTurn } from "./history.ts";
import type { Memory, Shelf } from "./memory.ts";
import { memoRoots, turnRoots, workRoots } from "./roots.ts";

/** What the person wrote, less what they quoted. All else came from a model that had read what is now forgotten. */
function ownWords(turn: Turn): Turn | undefined {
  const [question] = withoutImages(turn, "it is from an earlier turn");
  if (question?.role !== "user" || question.internal) return undefined;
  const { replying_to: _, ...context } = question.context;
  return [
    { ...question, context },
    { role: "assistant", parts: textParts("(The answer is no longer stored.)") },
  ];
}

/** Rewrites the turns that may repeat what was forgotten, as far as this process has their text. Until then they are not read. */
export async function clearSuspects(sql: Sql, conversation: number): Promise<void> {
  const rows = await sql.all<{ run: number; body: string }>(
    "SELECT run, body FROM turns WHERE conversation = ? AND suspect = 1",
    conversation,
  );
  for (const { run, body } of rows) {
    const turn = await getBody<Turn>(sql, conversation, body);
    if (turn) await replaceTurn(sql, conversation, run, ownWords(turn));
  }
}

/** Lets go of the bodies in memory that the store no longer refers to. */
export class Upkeep {
  constructor(
    private readonly database: Database,
    private readonly memory: Memory,
  ) {}

  async dropFinished(): Promise<void> {
    if (this.memory.on("work").length === 0) return;
    await this.#keepOnly(["work"], async (sql) => (await workRoots(sql)).map(({ ref }) => ref));
    this.memory.trim("work");
  }

  /** For when another process has deleted history. */
  async dropForgotten(): Promise<void> {
    const shelves = ["history", "pictures"] as const;
    const held = shelves.flatMap((shelf) => this.memory.on(shelf));
    for (const conversation of new Set(held.map((each) => each.conversation)))
      await this.database.transact("write", (sql) => clearSuspects(sql, conversation));
    await this.#keepOnly(shelves, async (sql, conversations) => {
      const refs: string[][] = [];
      for (const id of conversations) refs.push(await turnRoots(sql, id), await memoRoots(sql, id));
      return refs.flat();
    });
  }

  async #keepOnly(
    shelves: readonly Shelf[],
    rootsOf: (sql: Sql, conversations: Set<number>) => Promise<string[]>,
  ): Promise<void> {
    const dead = await this.database.transact("read", async (sql) => {
      const held = shelves.flatMap((shelf) => this.memory.on(shelf));
      const live = new Set(await rootsOf(sql, new Set(held.map(({ conversation }) => conversation))));
      return held.filter(({ ref }) => !live.has(ref));
    });
    // Only now: what it saw may have been a part of a commit that then failed.
    for (const { ref } of dead) this.memory.drop(ref);
  }
}
