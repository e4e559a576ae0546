import { randomUUID } from "node:crypto";
import type { Bus } from "../bus/bus.ts";
import type { ForkRequest, RunRequest } from "../client/types.ts";
import type { Controls } from "../debug/controls.ts";
import type { LiveFeed } from "../debug/live.ts";
import { Refusal } from "../debug/refusal.ts";
import { keyHolder, OPERATOR } from "../run/principal.ts";
import type { StoredRun } from "../store/journal.ts";
import type { Store } from "../store/store.ts";
import type { Masker } from "../text/mask.ts";
import type { Roster } from "./agents/roster.ts";
import { createFork } from "./forks/create.ts";

interface Parts {
  roster: Roster;
  store: Store;
  bus: Bus;
  masker: Masker;
  feed: LiveFeed;
  /** The channel that started runs belong to. */
  channel: string;
}

function expectAmong(noun: string, given: string | undefined, known: readonly string[]): void {
  if (given !== undefined && !known.includes(given))
    throw new Refusal("invalid", `There is no ${noun} ${given}. There is: ${known.join(", ")}.`);
}

export function controlsOf({ roster, store, bus, masker, feed, channel }: Parts): Controls {
  async function start({ message, agentId, model, playground }: RunRequest, key?: string): Promise<string> {
    expectAmong(
      "agent",
      agentId,
      roster.config.agent_list.map(({ id }) => id),
    );
    expectAmong("model", model, roster.models.names);
    const messageId = randomUUID();
    let stopListening = (): void => {};
    const begun = new Promise<string>((resolve) => {
      stopListening = feed.listen((run, _, event) => {
        if (event.type === "run.started" && event.trigger.messageId === messageId) resolve(run);
      });
    });
    try {
      const conversation = await store.inbox.accept({
        ...{ bot: channel, messageId, receivedAt: Date.now(), conversationKey: `api:${messageId}` },
        agentId: agentId ?? roster.default.id,
        principal: key ? keyHolder(key) : OPERATOR,
        replyTo: { channel, chat: key ?? OPERATOR.id },
        body: {
          text: masker.redact(message),
          senderName: key ?? OPERATOR.id,
          wishes: { model, noTools: playground === "chat" },
        },
      });
      await bus.wake(conversation);
      return await begun;
    } finally {
      stopListening();
    }
  }

  async function fork(source: StoredRun, request: ForkRequest, key?: string): Promise<string> {
    const { id, start: first } = await createFork(source, request, key, { roster, traces: store.traces, bus, masker });
    feed.tell(id, 0, first);
    return id;
  }

  return { start, fork };
}
