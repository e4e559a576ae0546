import type { Channel } from "../channels/channel.ts";
import type { RunEvent } from "../run/events.ts";
import type { RunState } from "../run/state.ts";
import type { Forward } from "../run/tool.ts";
import type { NewOutboxEntry } from "../store/outbox.ts";
import type { Masker } from "../text/mask.ts";
import { requestEntries, verdictEntries } from "./approval-texts.ts";

export type Sayings = (event: RunEvent, state: RunState, forward?: Forward) => NewOutboxEntry[];

/** What an event owes to a chat. Unlike feedback this must arrive, so it enters the outbox in the event's own commit. */
export function sayingsOn(channel: Channel, masker: Masker): Sayings {
  return (event, state, forward) => {
    const to = state.start.replyTo;
    switch (event.type) {
      case "run.ended":
        return [{ kind: "answer", to, text: event.body.text, outcome: event.status }];
      case "file.received":
        return event.body.says ? [{ kind: "message", to, text: event.body.says }] : [];
      case "approval.requested":
        return requestEntries(state, event, channel, masker);
      case "approval.decided":
        return verdictEntries(state, event);
      default:
        return forward ? [{ kind: "message", text: "", ...forward }] : [];
    }
  };
}
