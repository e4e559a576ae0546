import { LOG_FORMATS } from "../log/format.ts";
import { LOG_LEVELS } from "../log/logger.ts";
import type { ChannelConfig } from "./channels.ts";
import {
  boolean,
  headers,
  host,
  hostOrRange,
  integer,
  links,
  listOf,
  number,
  object,
  oneOf,
  pattern,
  text,
  token,
  url,
} from "./formats.ts";
import { Ignored, inert, lacking, optional, type Schema, setting, switchedOn, type Values } from "./setting.ts";

export const REQUEST_TIMEOUT_SECONDS = 120;

const DAY_SECONDS = 86_400;
const patterns = listOf(pattern, "regular expressions in JavaScript's syntax");
const tool = (name: string) => ({ enabled: setting(boolean, true, `Offer \`${name}\` to the model.`) });

const agentDefaults = {
  model_name: setting(text, "", "A `model_name` from `model_list`, or `<provider>/<model>`."),
  provider: setting(text, "", "The provider of a `model_name` that has no entry. It beats a prefix."),
  image_model: setting(text, "", "The model for turns with pictures, named the same way.", {
    defaultText: "the chat's model",
  }),
  workspace: setting(text, "", "The folder that members' tools work in.", { defaultText: "`<home>/workspace`" }),
  restrict_to_workspace: setting(
    boolean,
    true,
    "Keep the file tools, and the folder that `exec` starts in, inside the workspace.",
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
  ...lacking("model_fallbacks", "image_model_fallbacks", "split_on_marker", "routing", "context_manager"),
  ...lacking("turn_profile", "max_cost_usd"),
  ...inert("summarize_message_threshold", "summarize_token_percent", "subturn"),
  ...inert("context_manager_config"),
} satisfies Schema;

const tools = {
  approval: setting(
    oneOf(["guests", "everyone", "nobody"]),
    "guests",
    "Whose calls with side effects wait for a member's approval.",
  ),
  approval_timeout_seconds: setting(
    number({ min: 0.1, max: DAY_SECONDS }),
    300,
    "How long until no answer counts as a denial.",
  ),
  allow_read_paths: setting(patterns, [], "Real paths outside the workspace that members may read."),
  allow_write_paths: setting(patterns, [], "Real paths outside the workspace that members may write."),
  read_file: {
    ...tool("read_file"),
    mode: setting(oneOf(["bytes", "lines"]), "bytes", "Whether it pages by byte offset or by line number."),
    max_read_file_size: setting(integer({ zeroMeans: 65536, max: 16_777_216 }), 65536, "Bytes per call."),
  },
  write_file: tool("write_file"),
  edit_file: tool("edit_file"),
  append_file: tool("append_file"),
  list_dir: tool("list_dir"),
  exec: {
    ...tool("exec"),
    allow_remote: setting(boolean, true, "False offers it in the terminal only."),
    timeout_seconds: setting(
      integer({ max: DAY_SECONDS }),
      60,
      "The longest that a command may run; 0 lifts the limit.",
    ),
    enable_deny_patterns: setting(boolean, true, "Apply `custom_deny_patterns`. There is no built-in list."),
    custom_deny_patterns: setting(patterns, [], "Refuse commands that match, ignoring case."),
    custom_allow_patterns: setting(patterns, [], "Exceptions to `custom_deny_patterns`."),
  },
  message: {
    ...tool("message"),
    allow_other_chats: setting(boolean, false, "Let a member's turn write to any chat of any channel."),
    ...lacking("media_enabled"),
  },
  send_file: tool("send_file"),
  web_fetch: tool("web_fetch"),
  web: {
    proxy: optional(url, "An HTTP proxy for `web_fetch`. `HTTP_PROXY` and its kin are not read."),
    fetch_limit_bytes: setting(
      integer({ zeroMeans: 10_485_760 }),
      10_485_760,
      "The largest page that `web_fetch` downloads.",
    ),
    private_host_whitelist: setting(
      listOf(hostOrRange, "host names, addresses or CIDR ranges"),
      [],
      "Non-public targets that `web_fetch` may reach.",
    ),
    format: new Ignored((value) => value === "markdown"),
    ...lacking("enabled", "brave", "tavily", "kagi", "perplexity", "sogou", "duckduckgo", "searxng", "gemini"),
    ...lacking("glm_search", "baidu_search"),
    ...inert("provider", "prefer_native"),
  },
  filter_sensitive_data: new Ignored((value) => !switchedOn(value)),
  ...lacking("cron", "mcp", "load_image", "spawn", "subagent", "spawn_status", "skills"),
  ...lacking("find_skills", "install_skill", "send_tts", "i2c", "spi", "serial"),
  ...inert("filter_min_length", "media_cleanup", "discovery"),
} satisfies Schema;

export const rootSchema = {
  agents: { defaults: agentDefaults, ...lacking("list", "dispatch") },
  gateway: {
    host: setting(host, "localhost", "Where `/health`, `/ready` and `/pico` listen."),
    port: setting(integer({ min: 1, max: 65535 }), 18790, "Their port."),
    log_level: setting(oneOf(LOG_LEVELS, { warning: "warn" }), "warn", "The least level that is logged.", {
      env: "PICOCLAW_LOG_LEVEL",
    }),
    log_format: setting(oneOf(LOG_FORMATS), "text", "`json` prints one object per line."),
    ...lacking("hot_reload"),
  },
  tools,
  debug: { ...lacking("enabled", "trace_retention_days"), ...inert("host", "port", "token", "persist_prompt_bodies") },
  session: {
    dimensions: optional(
      listOf(oneOf(["space", "chat", "topic", "sender"]), "space, chat, topic and sender"),
      "What tells one conversation from another.",
      { defaultText: '`["chat"]`' },
    ),
    dm_scope: optional(
      oneOf(["per-channel-peer", "per-channel", "per-peer", "global"]),
      "Stands for chat and sender, chat, sender or nothing, where there are no `dimensions`.",
    ),
    identity_links: setting(links, {}, "Accounts that count as one `sender`, by a name of your choice."),
  },
  voice: {
    model_name: setting(text, "", "The model that transcribes voice notes, named like the default model."),
    echo_transcription: setting(boolean, false, "Show the chat what was heard."),
    ...lacking("tts_model_name", "elevenlabs_api_key"),
  },
  ...lacking("heartbeat", "bindings", "isolation", "evolution", "events", "hooks", "devices", "bus", "store"),
  ...inert("version", "build_info", "model_list", "channel_list"),
} satisfies Schema;

export const modelSchema = {
  model_name: setting(text, "", "The name that `agents.defaults.model_name` refers to.", { defaultText: "required" }),
  model: setting(text, "", "`<provider>/<model id>`. With no known prefix, the provider is `openai`.", {
    defaultText: "required",
  }),
  provider: setting(text, "", "With this set, `model` is the id, and needs no prefix."),
  api_base: optional(url, "The URL that `/chat/completions` is added to.", { defaultText: "the provider's" }),
  api_keys: setting(listOf(token, "keys"), [], "The first is used.", { secret: true }),
  request_timeout: setting(
    number({ zeroMeans: REQUEST_TIMEOUT_SECONDS, max: DAY_SECONDS }),
    REQUEST_TIMEOUT_SECONDS,
    "Seconds to wait for the reply to start, and for each next piece.",
  ),
  max_tokens_field: optional(text, "The request field for `max_tokens`.", { defaultText: "by model id" }),
  extra_body: setting(object, {}, "Merged last into each request."),
  custom_headers: setting(headers, {}, "Added to each request.", { secret: true }),
  user_agent: optional(text, "The `User-Agent` header.", { defaultText: "`picoclaw-ts/<version>`" }),
  ...lacking("proxy", "rpm", "fallbacks", "thinking_level", "tool_schema_transform", "auth_method"),
  ...inert("enabled", "streaming", "connect_mode", "workspace", "price"),
} satisfies Schema;

export const ENV_PREFIX = "PICOCLAW_";
export const channelEnvPrefix = (type: string): string => `${ENV_PREFIX}CHANNELS_${type.toUpperCase()}_`;

export type ModelConfig = Values<typeof modelSchema>;
export type Config = Pick<Values<typeof rootSchema>, "agents" | "gateway" | "tools" | "session" | "voice"> & {
  model_list: ModelConfig[];
  /** The enabled ones. */
  channels: ChannelConfig[];
};
