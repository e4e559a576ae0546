import { whyGuarded } from "../../agent/approval.ts";
import type { EventOf, ReplaySettings, ToolPolicy } from "../../run/events.ts";
import { Halt } from "../../run/halt.ts";
import type { JsonObject, ToolCall } from "../../run/messages.ts";
import type { RunState } from "../../run/state.ts";
import type { Tool, ToolContext, ToolResult } from "../../run/tool.ts";
import type { Recordings } from "./recordings.ts";

export const ANY_TOOL = "*";

/** A tool's name is a model's word, and may be `constructor`. */
const own = <Value>(map: Record<string, Value> | undefined, key: string): Value | undefined =>
  map && Object.hasOwn(map, key) ? map[key] : undefined;

export function policyFor({ policies }: Pick<ReplaySettings, "policies">, tool: string): ToolPolicy {
  return own(policies, tool) ?? own(policies, ANY_TOOL) ?? "reuse_result";
}

export interface Playback {
  replay: ReplaySettings;
  recordings: Recordings;
  now(): RunState;
  /** The real ones. Asked for only if one is to run. */
  tools(): Promise<readonly Tool[]>;
}

const refused = (why: string): Halt => new Halt("replay_refused", why);

function reused({ outcome, body, reveals, taints, costUsd, forwarded }: EventOf<"tool.finished">): ToolResult {
  return { outcome, ...body, reveals, taints, costUsd, forward: forwarded && { to: forwarded.to } };
}

async function executed(
  call: ToolCall,
  args: JsonObject,
  context: ToolContext,
  playback: Playback,
): Promise<ToolResult> {
  const { replay, now } = playback;
  const { name } = call;
  const tool = (await playback.tools()).find((each) => each.name === name);
  const instead = `--tool-policy ${name}=reuse_result or --mock ${name}=TEXT would go on`;
  if (!tool) throw refused(`This gateway has no tool ${name} to run. ${instead}.`);
  const state = now();
  const guarded = whyGuarded({ ...state, start: { ...state.start, approval: replay.approval } }, call);
  // A guest's words may have led to the call. Naming the tool stands in for the approval that nobody is there to give.
  if (guarded && !own(replay.policies, name))
    throw refused(`A call of ${name} needs approval in this run. --tool-policy ${name}=re_execute gives it.`);
  // Whoever wrote the file chose the call and its arguments.
  if (state.start.origin && !own(replay.policies, name))
    throw refused(`An imported run's tools run only by name. --tool-policy ${name}=re_execute would run this call.`);
  if (tool.defers) throw refused(`${name} would write to a chat or wait for one, which a fork never does. ${instead}.`);
  const result = await tool.run(args, context);
  return tool.brings ? { ...result, taints: [tool.brings] } : result;
}

function resultUnder(policy: ToolPolicy, call: ToolCall, { replay, recordings, now }: Playback): ToolResult {
  const { name } = call;
  const state = now();
  if (policy === "forbid_replay")
    throw refused(`The fork came to a call of ${name}, which has the policy forbid_replay.`);
  if (policy === "mock_result") {
    const text = own(state.start.body.mocks, name) ?? own(state.start.body.mocks, ANY_TOOL);
    if (text === undefined)
      throw refused(`${name} has the policy mock_result and no result. --mock ${name}=TEXT gives one.`);
    return { outcome: "ok", text };
  }
  const recorded = recordings.resultOf(call, state);
  if (recorded) return reused(recorded);
  if (replay.captured && recordings.ending) throw recordings.ending;
  throw refused(
    `No result is on record for this call of ${name}. --tool-policy ${name}=re_execute would run it, and --mock ${name}=TEXT (mock_result) would stand in for it.`,
  );
}

/** The tools that the source had, each answering as its policy says. */
export function toolsUnder(playback: Playback): Tool[] {
  return playback.now().start.body.tools.map((spec) => {
    const policy = policyFor(playback.replay, spec.name);
    return {
      ...spec,
      reach: "service",
      repeatable: policy !== "re_execute",
      async run(args, context) {
        const [call] = playback.now().openCalls;
        if (!call) throw new Error("No call is open.");
        return policy === "re_execute" ? executed(call, args, context, playback) : resultUnder(policy, call, playback);
      },
    };
  });
}
