import { Halt } from "../../run/halt.ts";
import type { Lineup, Model } from "../../run/model.ts";
import type { RunState } from "../../run/state.ts";
import { formatUsd } from "../../text/amounts.ts";
import type { Recordings } from "./recordings.ts";

const outOfReplies = (round: number): Halt =>
  new Halt("replay_refused", `No reply is on record for step ${round}. Replay without --captured to ask a model.`);

/** Gives the recorded replies, round by round, and calls nobody. */
export function capturedLineup(recordings: Recordings, now: () => RunState): Lineup {
  return {
    hasBesides: () => false,
    async pick(): Promise<Model> {
      const recorded = recordings.replyTo(now());
      if (!recorded) throw recordings.ending ?? outOfReplies(now().round);
      const { request, reply, sameRequest } = recorded;
      const { usage, costUsd, finish, body } = reply;
      return {
        ref: request.model,
        async complete(asked, { sending }) {
          await sending(sameRequest ? request.body.request : JSON.stringify(asked));
          return { ok: true, usage, costUsd, finish, ...body };
        },
      };
    },
  };
}

/** Asks no more once the fork has been charged `limit`. */
export function withinBudget(lineup: Lineup, limit: number | undefined, spent: () => number): Lineup {
  return {
    hasBesides: (avoid) => lineup.hasBesides(avoid),
    async pick(avoid) {
      if (limit === undefined || spent() < limit) return lineup.pick(avoid);
      throw new Halt("cost_limit", `The fork has cost ${formatUsd(spent())}, and its limit is ${formatUsd(limit)}.`);
    },
  };
}
