import { ChannelError, type Content } from "../../channels/channel.ts";
import type { OutboxEntry, Stored } from "../../store/outbox.ts";
import { plainLines, type RichText } from "../../text/rich.ts";
import { approvalButtons } from "../buttons.ts";
import type { Board } from "./board.ts";
import { markedIf, partsOn } from "./fitting.ts";
import { type DeliveryParts, insist } from "./parts.ts";
import { persist, sendPart } from "./sending.ts";

const TEXT_LOST = "⚠️ My answer was lost in a restart before it could be sent. Please ask again.";

/** Below the parts of the text, which count from 0. */
const FILE_PART = -1;

/** Kept free in a request for approval, for the line that will say what became of it. */
const VERDICT_LENGTH = 160;

/** Past this many in one timeout, guests' requests are denied unseen: strangers must not flood a member's chat. */
const MAX_UNANSWERED = { all: 20, own: 3 };

/** How long something is kept for a client that has not come back. */
const KEPT_MS = 7 * 86_400_000;

interface Circumstances {
  /** For an answer, the board of its run, which may hold a draft of it. */
  board?: Board;
  /** Aborts when the entry has waited long enough for the run's other messages. */
  giveUp?: AbortSignal;
}

function contentOf({ courier: { channel } }: DeliveryParts, text: RichText, markdown: string): Content {
  return { text, source: channel.structured && { markdown } };
}

/** What is missing must not pass for an answer that is whole. If the chat itself is closed, this fails too. */
async function ownUp(
  parts: DeliveryParts,
  entry: OutboxEntry,
  what: string,
  { message }: ChannelError,
  key: string,
): Promise<void> {
  const text = [...plainLines(`⚠️ ${what} could not be sent.`), ...plainLines(message, { codeBlock: "" })];
  await persist(parts, entry, async () => {
    await parts.courier.send(entry.to, { text, kind: "answer", key: `${key}/refused` }, 0).catch((error: unknown) => {
      if (error instanceof ChannelError && error.failure === "temporary") throw error;
    });
  });
}

/** Sends the file and each part of the text. Resolves with the last refusal, if there was one. */
async function sendAll(
  parts: DeliveryParts,
  entry: OutboxEntry,
  stored: Stored,
  hurry?: AbortSignal,
): Promise<ChannelError | undefined> {
  const { courier, store, masker } = parts;
  const { id, kind, to } = entry;
  const { file, approval, createdAt } = stored;
  // A request is masked already, in a way that hides nothing that would be run.
  const markdown = kind === "prompt" ? (stored.text ?? TEXT_LOST) : masker.prose(stored.text ?? TEXT_LOST);
  const texts = partsOn(courier.channel, markdown, kind === "prompt" ? VERDICT_LENGTH : 0);
  let refusal: ChannelError | undefined;

  for (let index = file ? FILE_PART : 0; index < texts.length; index++) {
    const { status, messageId } = stored.parts.get(index) ?? {};
    if (status === "sent" && stored.text !== undefined) continue;
    // The time tells this entry from one of the same number in a store that was started afresh.
    const key = `${createdAt}/${id}/${index}`;
    const buttons = approval && stored.text && index === texts.length - 1 ? approvalButtons(approval) : undefined;
    const content = { ...contentOf(parts, texts[index] ?? [], markdown), buttons };
    if (
      status === "draft" &&
      messageId &&
      !(await persist(parts, entry, () => courier.edit(to, messageId, content), hurry))
    ) {
      await insist(parts, () => store.outbox.markPart(id, index, "sent", messageId));
      continue;
    }
    const sent = await sendPart(parts, entry, {
      index,
      inDoubtSince: status === "sending" ? createdAt : undefined,
      hurry: index <= 0 ? hurry : undefined,
      async send({ possibleRepeat, unknownTries }) {
        if (index !== FILE_PART) {
          const post = { ...content, text: markedIf(possibleRepeat, content.text), kind: "answer", key } as const;
          return courier.send(index === 0 ? to : { ...to, quote: undefined }, post, unknownTries);
        }
        if (!file?.bytes) throw new ChannelError("permanent", "The file is no longer stored.");
        // A file that cannot get through in time would otherwise hold the chat up for ever.
        if (unknownTries >= 3) throw new ChannelError("permanent", "Three uploads got no answer.");
        return courier.upload(to, { name: file.name, bytes: file.bytes, key });
      },
    });
    if (typeof sent === "string") continue;
    // Nobody may be given buttons for a call that they have not seen whole.
    if (sent.failure === "away" || kind === "prompt") return sent;
    await ownUp(parts, entry, index === FILE_PART ? "A file" : "A part of my answer", sent, key);
    refusal = sent;
  }
  return refusal;
}

/** Adds the verdict to the last message of its request, and takes the buttons away. */
async function closePrompt(
  parts: DeliveryParts,
  entry: OutboxEntry,
  verdict: string,
  prompt: Stored,
): Promise<ChannelError | undefined> {
  const { courier } = parts;
  const texts = partsOn(courier.channel, prompt.text ?? "", VERDICT_LENGTH);
  const messageId = prompt.parts.get(texts.length - 1)?.messageId;
  const text = [...(texts.at(-1) ?? []), ...(partsOn(courier.channel, verdict)[0] ?? [])];
  const content = contentOf(parts, text, `${prompt.text}\n\n${verdict}`);
  return (messageId && (await persist(parts, entry, () => courier.edit(entry.to, messageId, content)))) || undefined;
}

async function carryOut(
  parts: DeliveryParts,
  entry: OutboxEntry,
  stored: Stored,
  hurry?: AbortSignal,
): Promise<ChannelError | undefined> {
  const { courier, store } = parts;
  const { kind, to } = entry;
  const { approval = "" } = stored;
  const prompt = kind === "verdict" ? await insist(parts, () => store.outbox.prompt(approval, to)) : undefined;
  if (kind === "verdict" && !prompt) return undefined;
  if (kind === "prompt" && to.byUser && stored.parts.size === 0) {
    const { all, own } = await insist(parts, () => store.approvals.unansweredBefore(to.channel, approval));
    if (all >= MAX_UNANSWERED.all || own >= MAX_UNANSWERED.own)
      return new ChannelError(
        "permanent",
        `${all} of guests' requests are unanswered already, ${own} of this guest's.`,
      );
  }
  const chat = to.byUser ? await persist(parts, entry, () => courier.directChat(to)) : to.chat;
  if (typeof chat !== "string") return chat;
  const found = { ...entry, to: { ...to, chat, byUser: undefined } };
  return prompt ? closePrompt(parts, found, stored.text ?? "", prompt) : sendAll(parts, found, stored, hurry);
}

/** Gets one entry of the outbox into its chat, however long that takes. */
export async function deliver(
  parts: DeliveryParts,
  entry: OutboxEntry,
  { board, giveUp }: Circumstances,
): Promise<void> {
  const { courier, store, log, stop } = parts;
  const { id, kind, run, to } = entry;
  const stored = await insist(parts, () => store.outbox.undelivered(id));
  const adopt = async (messageId: string): Promise<void> => {
    await insist(parts, () => store.outbox.adoptDraft(entry, messageId));
    stored?.parts.set(0, { status: "draft", messageId });
  };
  await board?.handOver(giveUp ?? stop, stored?.text?.trim() && stored.parts.size === 0 ? adopt : undefined);
  if (!stored) return;

  const error = await carryOut(parts, entry, stored, giveUp);
  if (error?.failure === "away" && Date.now() - stored.createdAt < KEPT_MS) return;
  await insist(parts, () => store.outbox.settle(id, error?.message));
  if (kind === "answer" || kind === "reply")
    courier.channel.structured?.turnEnded(to, { run: run || undefined, status: stored.outcome ?? "completed" });

  const fields = { channel: to.channel, chat_id: to.chat };
  if (!error) {
    if (kind !== "verdict")
      log.info("Published outbound response", { ...fields, content_len: stored.text?.length, run });
  } else if (kind === "prompt") {
    log.warn("A member could not be asked for approval", { ...fields, error: error.message, run });
    const conversation = await insist(parts, () => store.approvals.giveUpIfUnseen(to.channel, stored.approval ?? ""));
    if (conversation !== undefined) await parts.wake(conversation);
  } else if (kind === "verdict")
    log.warn("A request for approval could not be closed", { ...fields, error: error.message, run });
  else log.error("An answer cannot be delivered", { ...fields, error: error.message, run });
}
