import { join } from "node:path";
import { ProcessMemory } from "../../src/store/memory.ts";
import { openSqlite, storeOn } from "../../src/store/store.ts";

/** A site's store, whichever database it is in. */
export async function storeOf({ home, database }) {
  if (!database) return storeOn(await openSqlite(join(home, "data"), "test"));
  return storeOn(await (await import("../../src/store/postgres/open.ts")).openPostgres(database));
}

/** A back end, as the contract suites take it. `place` makes an empty store, and gives what opens it in a seat. */
export const sqlite = {
  name: "SQLite",
  place: (folder) => (seat) => openSqlite(folder, seat),
  memory: async (room) => new ProcessMemory(room),
};

export const NEVER = new AbortController().signal;

export const BY = { principal: { id: "t:1", trust: "member" }, replyTo: { channel: "t", chat: "1" } };

export const arrival = (messageId, more) => ({
  ...{ ...BY, conversationKey: "key", bot: "bot", messageId, receivedAt: 1 },
  body: { text: messageId, senderName: "" },
  ...more,
});

export const STARTED = {
  ...{ type: "run.started", at: 1, agentId: "main", trigger: { kind: "message" }, ...BY },
  model: { provider: "p", id: "m" },
  body: { prompt: [], tools: [], history: [], input: { role: "user", parts: [] } },
};

export const messages = (word, from, count) =>
  Array.from({ length: count }, (_, index) => `${word}-${from + index} ${"x".repeat(((from + index) * 37) % 900)}`);

/** Gives a function that records a run which ended `at`, and whose request has these messages. */
export function recorderOn(store) {
  let count = 0;
  return async (conversationKey, at, contents, text = "Done.") => {
    const run = `run-${++count}`;
    const conversation = await store.inbox.accept(arrival(run, { conversationKey, receivedAt: at }));
    const { lease, work } = await store.conversations.claim(conversation, 0);
    const request = JSON.stringify(contents.map((content) => ({ role: "user", content })));
    const events = [
      STARTED,
      { type: "model.requested", body: { request } },
      { type: "run.ended", status: "completed", body: { text } },
    ];
    for (const [position, event] of events.entries()) {
      const takes = position ? undefined : { message: work.message.id };
      await store.journal.append(lease, { run, position, event: { ...event, at }, takes });
    }
    await store.conversations.release(lease);
    return { run, request };
  };
}
