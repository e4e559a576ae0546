import { ChannelError } from "../../channels/channel.ts";
import type { OutboxEntry, Stored } from "../../store/outbox.ts";
import { contentOn, partsOn } from "./fitting.ts";
import { type DeliveryParts, insist } from "./parts.ts";
import { persist } from "./sending.ts";

/** Kept free in a request for approval, for the line that will say what became of it. */
export const VERDICT_LENGTH = 160;

/** Past this many in one timeout, guests' requests are denied unseen: strangers must not flood a member's chat. */
const MAX_UNANSWERED = { all: 20, own: 3 };

/** Why a guest's request is not to be sent, if it is not. */
export async function floodRefusal(
  parts: DeliveryParts,
  channel: string,
  approval: string,
): Promise<ChannelError | undefined> {
  const { all, own } = await insist(parts, () => parts.store.approvals.unansweredBefore(channel, approval));
  if (all < MAX_UNANSWERED.all && own < MAX_UNANSWERED.own) return undefined;
  return new ChannelError("permanent", `${all} of guests' requests are unanswered already, ${own} of this guest's.`);
}

/** Adds the verdict to the last message of its request, and takes the buttons away. */
export async function closePrompt(
  parts: DeliveryParts,
  entry: OutboxEntry,
  verdict: string,
  prompt: Stored,
): Promise<ChannelError | undefined> {
  const { courier } = parts;
  const texts = partsOn(courier.channel, prompt.text ?? "", VERDICT_LENGTH);
  const messageId = prompt.parts.get(texts.length - 1)?.messageId;
  const text = [...(texts.at(-1) ?? []), ...(partsOn(courier.channel, verdict)[0] ?? [])];
  const content = contentOn(courier.channel, text, `${prompt.text}\n\n${verdict}`);
  return (messageId && (await persist(parts, entry, () => courier.edit(entry.to, messageId, content)))) || undefined;
}
