import { textLost } from "../agent/endings.ts";
import { drive } from "../agent/loop.ts";
import type { Bus, WakeHandler } from "../bus/bus.ts";
import type { Logger } from "../log/logger.ts";
import type { Wait } from "../run/events.ts";
import { newRunId } from "../run/ids.ts";
import type { Claim } from "../store/conversations.ts";
import type { StoredRun } from "../store/journal.ts";
import type { Lease } from "../store/leases.ts";
import type { Store } from "../store/store.ts";
import { messageOf } from "../text/errors.ts";
import type { Masker } from "../text/mask.ts";
import type { Agent } from "./agent.ts";
import { Recorder, type Recording } from "./recorder.ts";

const RETRY_AFTER_FAULT_MS = 5000;

interface Parts {
  agent: Agent;
  store: Store;
  bus: Bus;
  recording: Recording;
  masker: Masker;
  log: Logger;
  /** Closes the progress messages of a run that has ended. */
  closeProgress(run: string): Promise<void>;
}

/** Each wake-up takes one run of a conversation as far as it goes, then gives the conversation back. */
export function turnHandler({ agent, store, bus, recording, masker, log, closeProgress }: Parts): WakeHandler {
  async function endWithoutText(lease: Lease, { id, start, events }: StoredRun): Promise<void> {
    const event = { ...textLost(), at: Date.now() };
    const says = { kind: "answer", to: start.replyTo, text: event.body.text } as const;
    const answer = await store.journal.append(lease, { run: id, position: events.length, event, says });
    await closeProgress(id);
    if (answer) recording.announce(answer);
  }

  async function takeUp({ lease, work }: Claim): Promise<Recorder | undefined> {
    if (work.kind === "message") {
      const run = new Recorder(recording, lease, newRunId(), []);
      await run.record(await agent.start(lease.conversationKey, work.message, work.history), {
        message: work.message.id,
      });
      if (!work.message.body) await run.record(textLost());
      return run;
    }
    if (!work.run.whole) return endWithoutText(lease, work.run).then(() => undefined);
    const run = new Recorder(recording, lease, work.run.id, work.run.events);
    if (lease.abandoned) await run.record({ type: "run.resumed" });
    for (const { id, signal } of work.signals) await run.record({ type: "run.signalled", signal }, { signal: id });
    return run;
  }

  async function advance(claim: Claim, signal: AbortSignal): Promise<Wait | undefined> {
    const run = await takeUp(claim);
    if (!run) return undefined;
    const { tools } = agent.toolboxOf(run.state.start.principal);
    try {
      return await drive(run, { model: agent.model, tools, redact: masker.redact, signal });
    } catch (error) {
      // Put down on request, for a signal or a shutdown. The run stays open and goes on from its record.
      if (signal.aborted) return undefined;
      throw error;
    }
  }

  return async (conversation, signal) => {
    try {
      const claim = await store.conversations.claim(conversation, agent.historyBytes);
      if (!claim) return;
      const wait = await advance(claim, signal);
      const more = await store.conversations.release(claim.lease);
      if (wait || more) await bus.wake(conversation, wait?.until);
    } catch (error) {
      // The lease is kept, so the next attempt counts as a resume. While the store works, that bounds a fault that recurs.
      log.error("A turn could not go on and will be tried again", { conversation, error: messageOf(error) });
      await bus.wake(conversation, Date.now() + RETRY_AFTER_FAULT_MS);
    }
  };
}
