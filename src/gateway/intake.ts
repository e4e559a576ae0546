import type { Bus } from "../bus/bus.ts";
import type { Channel } from "../channels/channel.ts";
import type { Inbound } from "../channels/link.ts";
import type { Logger } from "../log/logger.ts";
import type { Store } from "../store/store.ts";
import { messageOf } from "../text/errors.ts";
import type { Masker } from "../text/mask.ts";
import { trustOf } from "./access.ts";
import { conversationKey } from "./conversation-key.ts";

/** Past this many, the oldest is forgotten and may be logged again; a flood of strangers cannot fill memory. */
const REMEMBERED_STRANGERS = 10_000;

interface Parts {
  agentId: string;
  store: Store;
  bus: Bus;
  masker: Masker;
  log: Logger;
}

/** The way in for one channel: admit, store, then wake the conversation. */
export function intake(
  { name, type }: Channel,
  allowFrom: readonly string[],
  { agentId, store, bus, masker, log }: Parts,
) {
  const refused = new Set<string>();

  function refuse({ id, username }: Inbound["sender"]): void {
    if (refused.has(id)) return;
    refused.add(id);
    if (refused.size > REMEMBERED_STRANGERS) refused.delete(refused.values().next().value ?? id);
    log.warn(`Refused a sender. To admit them, add "${id}" to channel_list.${name}.allow_from`, {
      channel: name,
      sender_id: id,
      username,
    });
  }

  return async (message: Inbound): Promise<void> => {
    const { bot, id, from, sender, text } = message;
    const trust = trustOf(allowFrom, type, sender);
    if (!trust) return refuse(sender);
    const arrival = {
      conversationKey: conversationKey(agentId, message),
      bot,
      messageId: id,
      receivedAt: Date.now(),
      principal: { id: `${type}:${sender.id}`, trust },
      replyTo: from,
      body: { text: masker.redact(text), senderName: masker.redact(sender.name) },
    };
    const conversation = await store.inbox.accept(arrival).catch((error: unknown) => {
      throw new Error(`A message could not be stored, so it was not acknowledged: ${messageOf(error)}`);
    });
    await bus.wake(conversation);
  };
}
