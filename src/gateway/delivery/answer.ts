import { parseMarkdown } from "../../channels/markdown/parse.ts";
import { split } from "../../channels/markdown/split.ts";
import { backoffMs, pause } from "../../channels/waiting.ts";
import type { OutboxEntry, PartStatus } from "../../store/outbox.ts";
import { plainLines, type RichText } from "../../text/rich.ts";
import { asChannelError } from "./courier.ts";
import { type DeliveryParts, insist, MAX_BACKOFF_MS, markedIf, roomIn } from "./parts.ts";

const TEXT_LOST = "⚠️ My answer was lost in a restart before it could be sent. Please ask again.";

interface Part {
  index: number;
  text: RichText;
  status?: PartStatus;
  /** Ends the wait for the chat's own pace. */
  hurry?: AbortSignal;
}

/** Tries until the part is sent, or the platform refuses it for good; then resolves with the reason. */
async function sendPart(
  parts: DeliveryParts,
  { id, run, to }: OutboxEntry,
  { index, text, status, hurry }: Part,
): Promise<string | undefined> {
  const { courier, store, log, stop } = parts;
  const mark = (next: PartStatus, messageId?: string): Promise<void> =>
    insist(parts, () => store.outbox.markPart(id, index, next, messageId));
  const address = index === 0 ? to : { ...to, quote: undefined };
  let possibleRepeat = status === "sending";
  let unknownTries = 0;
  for (let failures = 1; ; failures++) {
    await courier.turn(to, "answer", { hurry });
    await mark("sending");
    const sent = await courier
      .send(address, markedIf(possibleRepeat, text), "answer", unknownTries)
      .catch(asChannelError);
    if (typeof sent === "string") return mark("sent", sent).then(() => undefined);
    stop.throwIfAborted();
    if (sent.failure === "permanent" || sent.failure === "markup") return sent.message;
    if (sent.failure === "unknown") unknownTries++;
    possibleRepeat ||= unknownTries > 0;
    if (!possibleRepeat) await mark("refused");
    log.warn("An answer was not delivered and will be sent again", {
      channel: to.channel,
      chat_id: to.chat,
      error: sent.message,
      run,
    });
    if (sent.retryAfterMs === undefined) await pause(backoffMs(failures, MAX_BACKOFF_MS), stop);
  }
}

/** A part that is missing must not pass for an answer that is whole. If the chat itself is closed, this fails too. */
async function ownUp({ courier, stop }: DeliveryParts, { to }: OutboxEntry, reason: string): Promise<void> {
  const text = [...plainLines("⚠️ A part of my answer could not be sent."), ...plainLines(reason, { codeBlock: "" })];
  for (let failures = 1; !stop.aborted; failures++) {
    await courier.turn(to, "answer");
    const sent = await courier.send(to, text, "answer", 0).catch(asChannelError);
    if (typeof sent === "string" || sent.failure !== "temporary") return;
    await pause(backoffMs(failures, MAX_BACKOFF_MS), stop);
  }
}

export async function deliverAnswer(parts: DeliveryParts, entry: OutboxEntry, hurry?: AbortSignal): Promise<void> {
  const { courier, store, masker, log } = parts;
  const stored = await insist(parts, () => store.outbox.undelivered(entry.id));
  if (!stored) return;
  const markdown = masker.prose(stored.text ?? TEXT_LOST);
  const fields = { channel: entry.to.channel, chat_id: entry.to.chat };
  let error: string | undefined;
  for (const [index, text] of split(parseMarkdown(markdown), roomIn(courier)).entries()) {
    const status = stored.parts.get(index);
    if (status === "sent" && stored.text !== undefined) continue;
    const refusal = await sendPart(parts, entry, { index, text, status, hurry: index === 0 ? hurry : undefined });
    if (refusal) await ownUp(parts, entry, refusal);
    error = refusal ?? error;
  }
  await insist(parts, () => store.outbox.settle(entry.id, error));
  if (error) log.error("An answer cannot be delivered", { ...fields, error, run: entry.run });
  else log.info("Published outbound response", { ...fields, content_len: markdown.length, run: entry.run });
}
