import type { ProgressStep, Tail, ToolFeedback } from "../../bus/messages.ts";
import type { Channel, Content } from "../../channels/channel.ts";
import type { ProgressMessage } from "../../store/progress-messages.ts";
import { stopButton } from "../buttons.ts";
import { ENDING_LENGTH, fitTogether, type Look, renderProgress, type ShownStep } from "../feedback/render.ts";
import { contentOn, markedIf, measureOn, partsOn, roomIn } from "./fitting.ts";

export type Stretch = Omit<ProgressMessage, "messageId">;

type ShownNotice = readonly ShownStep[];

const isText = (notice: ShownNotice | undefined): boolean => notice?.[0]?.kind === "text";

/** A run's feedback, cut to fit one channel: what each of its messages should show. */
export class Layout {
  /** A long interim text makes several. */
  readonly notices: readonly ShownNotice[];
  /** How many of them may have been sent by an earlier process. */
  readonly earlier: number;
  readonly #texts: WeakMap<ProgressStep, ShownNotice[]>;
  #tail?: Content;

  constructor(
    private readonly channel: Channel,
    readonly feedback: ToolFeedback,
    before?: Layout,
  ) {
    this.#texts = before ? before.#texts : new WeakMap();
    const cut = feedback.notices.map((notice) => {
      const [step] = notice;
      return step?.kind === "interim" ? this.#cut(step) : [notice.filter((each) => each.kind !== "interim")];
    });
    this.notices = cut.flat();
    this.earlier = cut.slice(0, feedback.earlier ?? 0).flat().length;
  }

  /** Whether a placeholder or a draft can be edited into the notice that has come in its place. */
  mayBecomeNotice({ firstNotice, beganAs }: Stretch): boolean {
    const notice = this.notices[firstNotice];
    if (!notice) return false;
    return beganAs === "draft" ? isText(notice) : !isText(notice) && !this.feedback.separate;
  }

  mayShare(from: number, to: number): boolean {
    return !this.channel.structured && fitTogether(this.notices.slice(from, to).flat(), this.#look(false));
  }

  content({ firstNotice, notices: count, possibleRepeat }: Stretch): Content {
    const { run, separate, ended } = this.feedback;
    const end = firstNotice + count;
    const steps = this.notices.slice(firstNotice, end).flat();
    const newest = this.notices.findLastIndex((notice) => !isText(notice));
    const stoppable = !separate && !ended && newest >= firstNotice && newest < end;
    return {
      text: markedIf(possibleRepeat, renderProgress(steps, this.#look(end >= this.notices.length))),
      buttons: stoppable ? [stopButton(run)] : undefined,
      source: this.channel.structured && sourceOf(steps),
    };
  }

  /** A draft shows as much as one message holds. The rest follows when the answer is whole. */
  tailContent({ markdown }: Tail): Content {
    this.#tail ??= {
      ...contentOn(this.channel, partsOn(this.channel, markdown)[0] ?? [], markdown),
      buttons: [stopButton(this.feedback.run)],
    };
    return this.#tail;
  }

  #cut(step: Extract<ProgressStep, { kind: "interim" }>): ShownNotice[] {
    const { markdown, at } = step;
    const notices =
      this.#texts.get(step) ??
      partsOn(this.channel, markdown, ENDING_LENGTH).map(
        (text, _, all): ShownNotice => [{ kind: "text", text, at, markdown: all.length === 1 ? markdown : undefined }],
      );
    this.#texts.set(step, notices);
    return notices;
  }

  #look(last: boolean): Look {
    const { channel } = this;
    const { separate, ended } = this.feedback;
    const measure: Look["measure"] = (text) => measureOn(channel, text);
    return { separate, ended: last ? ended : undefined, now: Date.now(), maxLength: roomIn(channel), measure };
  }
}

function sourceOf([step]: readonly ShownStep[]): Content["source"] {
  if (step?.kind === "call")
    return { calls: [{ id: step.id, name: step.tool, arguments: step.arguments, result: step.result }] };
  return step?.kind === "text" && step.markdown ? { markdown: step.markdown } : undefined;
}
