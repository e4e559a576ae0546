import type { PlaygroundEvent } from "../../client/playground-types.ts";
import type { LiveFeed } from "../../debug/live.ts";
import type { RunStarted } from "../../run/events.ts";
import { PLAYGROUND } from "../../run/principal.ts";
import type { Masker } from "../../text/mask.ts";
import { Drafts } from "../feedback/draft.ts";

const AS_IT_COMES = { throttleMs: 0, minGrowth: 1 };

/** Nothing for a run that no conversation shows: another channel's, a fork, a task or a summary. */
function placeOf({
  replyTo,
  trigger,
  replay,
}: RunStarted): Pick<PlaygroundEvent, "conversationId" | "exchangeId"> | undefined {
  const shown = replyTo.channel === PLAYGROUND && !replay && trigger.kind !== "task" && trigger.kind !== "summary";
  return shown ? { conversationId: replyTo.chat, exchangeId: trigger.messageId } : undefined;
}

const isTaskHere = ({ replyTo, trigger, replay }: RunStarted): boolean =>
  replyTo.channel === PLAYGROUND && !replay && trigger.kind === "task";

/** Tells open playgrounds what their runs do, and what another tab has changed. */
export class News {
  readonly #listeners = new Set<(event: PlaygroundEvent) => void>();
  readonly #drafts = new Map<string, Drafts>();
  /** By run, for a page that is opened in the middle of a reply. */
  readonly #newest = new Map<string, PlaygroundEvent>();

  constructor(feed: LiveFeed, masker: Masker) {
    feed.listen({
      saw: (runId, _position, { type }, start) => {
        this.#drafts.get(runId)?.reset();
        this.#drafts.delete(runId);
        this.#newest.delete(runId);
        const place = placeOf(start);
        if (place) this.#tell({ ...place, runId, type });
        else if (isTaskHere(start) && !type.startsWith("model.")) this.desk(start.replyTo.chat);
      },
      writing: (runId, text, start) => {
        const place = placeOf(start);
        if (!place) return;
        const show = (draft: string): void => this.#tell({ ...place, runId, type: "draft", text: draft });
        const drafts = this.#drafts.get(runId) ?? new Drafts(AS_IT_COMES, masker, show);
        this.#drafts.set(runId, drafts);
        drafts.writing(text);
      },
    });
  }

  changed(conversationId: string, exchangeId?: string): void {
    this.#tell({ conversationId, exchangeId, type: "changed" });
  }

  /** Its files or its requests may have changed, and none of its exchanges. */
  desk(conversationId: string): void {
    this.#tell({ conversationId, type: "desk" });
  }

  /** Returns the function that ends it. */
  listen(listener: (event: PlaygroundEvent) => void): () => void {
    this.#listeners.add(listener);
    for (const draft of this.#newest.values()) listener(draft);
    return () => this.#listeners.delete(listener);
  }

  #tell(event: PlaygroundEvent): void {
    if (event.type === "draft" && event.runId) this.#newest.set(event.runId, event);
    for (const listener of this.#listeners) listener(event);
  }
}
