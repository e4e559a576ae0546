import type { Notice, Outbound, ToolFeedback } from "../../bus/messages.ts";
import type { RunEvent } from "../../run/events.ts";
import { apply, type RunState } from "../../run/state.ts";
import type { StoredRun } from "../../store/journal.ts";
import type { Masker } from "../../text/mask.ts";
import type { View } from "../recorder.ts";
import { noticesAfter } from "./progress.ts";

function noticesOf(events: readonly RunEvent[], masker: Masker): { notices: readonly Notice[]; state?: RunState } {
  let notices: readonly Notice[] = [];
  let state: RunState | undefined;
  for (const event of events) {
    if (state) notices = noticesAfter(notices, event, state, masker);
    state = apply(state, event);
  }
  return { notices, state };
}

/** Tells the chat that a run is working, and what on. */
export function feedbackView(publish: (message: Outbound) => void, masker: Masker): View {
  return (run, past) => {
    let { notices, state: before } = noticesOf(past, masker);
    const earlier = notices.length;
    let first = true;
    return (event, state) => {
      const { replyTo: to, feedback } = state.start;
      const previous = notices;
      if (before) notices = noticesAfter(notices, event, before, masker);
      if (first && !state.end) publish({ kind: "typing", run, to });
      if (feedback && notices.length > 0 && (first || notices !== previous || state.end)) {
        publish({
          kind: "tool_feedback",
          run,
          to,
          separate: feedback.separate,
          notices,
          earlier,
          ended: state.end?.status,
        });
      }
      before = state;
      first = false;
    };
  };
}

/** The last word on a run that has ended, for messages that a crash left open. */
export function closingFeedback(run: StoredRun, masker: Masker): ToolFeedback {
  const { notices } = noticesOf(run.whole ? run.events : [], masker);
  const end = run.events.at(-1);
  return {
    kind: "tool_feedback",
    run: run.id,
    to: run.start.replyTo,
    separate: run.start.feedback?.separate ?? false,
    notices,
    earlier: Math.max(1, notices.length),
    ended: end?.type === "run.ended" ? end.status : "failed",
  };
}
