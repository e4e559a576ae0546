import { boolean, integer, listOf, number, oneOf, text } from "./formats.ts";
import { inert, lacking, optional, type Schema, setting, type Values } from "./setting.ts";

const names = listOf(text, "names");

export const dimensions = listOf(oneOf(["space", "chat", "topic", "sender"]), "space, chat, topic and sender");

export const agentDefaults = {
  model_name: setting(text, "", "A `model_name` from `model_list`, or `<provider>/<model>`."),
  provider: setting(
    text,
    "",
    "The provider of a name that has no entry. A prefix beats it, unless its ids name their maker.",
  ),
  image_model: setting(text, "", "The model for turns with pictures, named the same way.", {
    defaultText: "the chat's model",
  }),
  workspace: setting(text, "", "The folder that members' tools work in.", { defaultText: "`<home>/workspace`" }),
  restrict_to_workspace: setting(
    boolean,
    true,
    "Keep the file tools inside the workspace, and commands too where bubblewrap works.",
  ),
  allow_read_outside_workspace: setting(boolean, false, "Free `read_file` and `list_dir` from that limit."),
  max_tokens: setting(integer({ zeroMeans: 8192 }), 32768, "The longest reply to ask for."),
  context_window: setting(
    integer(),
    0,
    "The model's window in tokens. Older turns that would not fit are left out of requests.",
    {
      defaultText: "4 × `max_tokens`",
    },
  ),
  temperature: optional(number({ max: 2 }), "Sampling temperature.", {
    defaultText: "0.7, or none for models that refuse one",
  }),
  max_tool_iterations: setting(integer({ zeroMeans: 20 }), 50, "Rounds of tool calls in one turn."),
  max_llm_retries: setting(integer({ zeroMeans: 2 }), 2, "Retries of a model call that failed for a passing reason."),
  llm_retry_backoff_secs: setting(
    number({ zeroMeans: 2, max: 300 }),
    2,
    "Retry n waits n times this long, or as long as `Retry-After` asks.",
  ),
  max_parallel_turns: setting(integer({ zeroMeans: 64 }), 64, "Turns at once, over all conversations."),
  steering_mode: setting(
    oneOf(["one-at-a-time", "all"]),
    "one-at-a-time",
    "How many waiting messages join a turn after each tool: one, or up to ten.",
  ),
  max_media_size: setting(
    integer({ zeroMeans: 20_971_520, max: 104_857_600 }),
    20_971_520,
    "The largest file, in bytes, in either direction.",
  ),
  tool_feedback: {
    enabled: setting(boolean, false, "Show tool calls in the chat."),
    max_args_length: setting(integer({ zeroMeans: 300 }), 300, "Code points of a call's arguments to show."),
    separate_messages: setting(boolean, false, "One message per call, in place of one that is edited."),
  },
  model_fallbacks: setting(names, [], "Tried in order when the model fails."),
  image_model_fallbacks: setting(names, [], "The same for `image_model`."),
  routing: {
    enabled: setting(boolean, false, "Give simple messages to `light_model`."),
    light_model: setting(text, "", "Named like the default model."),
    threshold: setting(number({ zeroMeans: 0.35, max: 1 }), 0.35, "The complexity score from which it is not used."),
  },
  summarize_message_threshold: setting(integer({ zeroMeans: 20 }), 20, "History with more messages is summarised."),
  summarize_token_percent: setting(
    integer({ zeroMeans: 75, max: 100 }),
    75,
    "So is history that fills more of the room that it has.",
  ),
  subturn: {
    max_depth: setting(integer({ zeroMeans: 3 }), 3, "How long a chain of tasks that start tasks may grow."),
    max_concurrent: setting(integer({ zeroMeans: 5 }), 5, "Background tasks at once, in one conversation."),
    default_timeout_minutes: setting(
      number({ zeroMeans: 5, max: 1440 }),
      5,
      "The time that a task may spend in its model and tools.",
    ),
    ...lacking("default_token_budget"),
    ...inert("concurrency_timeout_sec"),
  },
  max_cost_usd: {
    per_run: optional(number(), "What one turn may cost, with the tasks that it starts."),
    per_chat_per_day: optional(number(), "What one chat may cost in a day (UTC)."),
    guests_per_day: optional(number(), "What all guests together may cost in a day."),
  },
  ...lacking("split_on_marker", "context_manager", "turn_profile"),
  ...inert("context_manager_config"),
} satisfies Schema;

export const agentSchema = {
  id: setting(text, "", "Lower-cased to letters, digits, `_` and `-`.", { defaultText: "required" }),
  default: setting(boolean, false, "Takes the messages that no rule matches. Without it, the first agent does."),
  name: setting(text, "", "What other agents are told that it is called."),
  workspace: setting(text, "", "Its folder.", { defaultText: "`workspace-<id>` beside the default agent's" }),
  model: {
    primary: setting(text, "", "Its model. `model` may also be just this name.", { defaultText: "`model_name`" }),
    fallbacks: optional(names, "Tried in order when that fails.", { defaultText: "`model_fallbacks`" }),
  },
  skills: setting(names, [], "Skills that are in every prompt, whole."),
  subagents: {
    allow_agents: setting(names, [], "The other agents that it may give tasks to. `*` is all."),
    ...lacking("model"),
  },
} satisfies Schema;

export const ruleSchema = {
  name: setting(text, "", "Shown in the log."),
  agent: setting(text, "", "The agent that takes the message.", { defaultText: "the default agent" }),
  when: {
    channel: optional(text, "A name in `channel_list`."),
    account: optional(text, "Slack's team id, and `default` elsewhere."),
    space: optional(text, "`guild:<id>` or `workspace:<team>`."),
    chat: optional(text, "`direct:<id>`, `group:<id>` or `channel:<id>`."),
    topic: optional(text, "`topic:<id>`."),
    sender: optional(text, "An id, or a name from `session.identity_links`."),
    mentioned: optional(boolean, "Whether the message names the bot or replies to it."),
  },
  session_dimensions: optional(dimensions, "Replaces `session.dimensions`."),
} satisfies Schema;

export type AgentConfig = Values<typeof agentSchema>;
export type DispatchRule = Values<typeof ruleSchema>;

export const MAIN_AGENT = "main";

/** PicoClaw's form of an id, which is part of its session keys. */
export function agentId(given: string): string {
  const id = given.toLowerCase().replace(/[^a-z0-9_-]+/g, "-");
  return id.replace(/^-+|-+$/g, "").slice(0, 64) || MAIN_AGENT;
}
