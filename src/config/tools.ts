import {
  boolean,
  DAY_SECONDS,
  exactUrl,
  headers,
  hostOrRange,
  integer,
  listOf,
  number,
  oneOf,
  pattern,
  text,
  token,
  url,
  variables,
  verbatim,
} from "./formats.ts";
import { Ignored, inert, lacking, optional, type Schema, setting, switchedOn, type Values } from "./setting.ts";

const patterns = listOf(pattern, "regular expressions in JavaScript's syntax");
const tool = (name: string, on = true) => ({ enabled: setting(boolean, on, `Offer \`${name}\` to the model.`) });

const engine = (name: string, defaultText = "if `provider` names it") => ({
  enabled: optional(boolean, `Let \`web_search\` use ${name}.`, { defaultText }),
  max_results: setting(integer({ zeroMeans: 5 }), 5, "Results, unless the model asks for another number."),
});
/** Read all the same, so that start-up can say which engine takes its place. */
const absentEngine = (env?: string) => ({
  enabled: setting(boolean, false, "Not supported: another engine stands in.", { env }),
  ...inert("api_key", "api_keys", "base_url", "max_results", "model", "search_engine"),
});
const keys = { api_keys: setting(listOf(token, "keys"), [], "Used in turn.", { secret: true }) };
const service = (address: string) => ({ base_url: setting(url, address, "Where searches are sent.") });
const discovery = (key: string) => ({ env: `PICOCLAW_TOOLS_DISCOVERY_${key}` });

export const toolsSchema = {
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
    sandbox: setting(
      oneOf(["auto", "required", "off"]),
      "auto",
      "`auto` confines commands if `restrict_to_workspace` is on and bubblewrap works. `required` withholds `exec` otherwise.",
    ),
    allow_remote: setting(boolean, true, "False offers it in the terminal only."),
    timeout_seconds: setting(
      integer({ max: DAY_SECONDS }),
      60,
      "The longest that a command may run, unless in the background; 0 lifts the limit.",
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
  ocr: { model_name: setting(text, "", "The model that reads the text in an image. Without one there is no `ocr`.") },
  generate_image: { model_name: setting(text, "", "The model that draws. Without one there is no `generate_image`.") },
  memory_search: {
    enabled: optional(boolean, "Offer `memory_search` in chats too. The playground has it unless this is false.", {
      defaultText: "if `model_name` is set",
    }),
    model_name: setting(text, "", "The embedding model. Without one, the search goes by words."),
  },
  web_fetch: tool("web_fetch"),
  web: {
    ...tool("web_search"),
    provider: setting(text, "auto", "The search engine. `auto` is the first that is enabled and usable."),
    brave: { ...engine("Brave"), ...keys, ...service("https://api.search.brave.com/res/v1/web/search") },
    tavily: { ...engine("Tavily"), ...keys, ...service("https://api.tavily.com/search") },
    searxng: { ...engine("SearXNG"), base_url: optional(url, "Your instance.") },
    duckduckgo: { ...engine("DuckDuckGo", "`true`"), ...service("https://html.duckduckgo.com/html") },
    proxy: optional(url, "An HTTP proxy for `web_fetch` and `web_search`. `HTTP_PROXY` and its kin are not read."),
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
    perplexity: absentEngine(),
    kagi: absentEngine(),
    gemini: absentEngine(),
    sogou: absentEngine(),
    baidu_search: absentEngine("PICOCLAW_TOOLS_WEB_BAIDU_ENABLED"),
    glm_search: absentEngine("PICOCLAW_TOOLS_WEB_GLM_ENABLED"),
    ...inert("prefer_native"),
  },
  mcp: {
    enabled: setting(boolean, false, "Connect the servers in `tools.mcp.servers`."),
    max_inline_text_chars: setting(integer({ zeroMeans: 16384 }), 16384, "A longer result is saved as a file."),
    connect_wait_seconds: setting(number({ max: 300 }), 10, "How long after start a turn waits for servers."),
    timeout_seconds: setting(number({ zeroMeans: 120, max: DAY_SECONDS }), 120, "The longest that a call may take."),
    discovery: {
      enabled: setting(boolean, false, "Hide their tools until the model searches for them.", discovery("ENABLED")),
      ttl: setting(
        integer({ zeroMeans: 5 }),
        5,
        "Rounds of calls that a find lasts, its own included.",
        discovery("TTL"),
      ),
      use_bm25: setting(boolean, true, "Offer `tool_search_tool_bm25`.", discovery("USE_BM25")),
      use_regex: setting(boolean, false, "Offer `tool_search_tool_regex`.", discovery("USE_REGEX")),
      max_search_results: setting(integer({ zeroMeans: 5 }), 5, "Tools per search.", {
        env: "PICOCLAW_MAX_SEARCH_RESULTS",
      }),
    },
    ...inert("servers"),
  },
  spawn: tool("spawn"),
  subagent: tool("subagent"),
  spawn_status: tool("spawn_status", false),
  cron: {
    enabled: setting(boolean, true, "Offer `cron` to the model. Jobs that exist run either way."),
    allow_command: setting(boolean, true, "Whether a job may be a shell command."),
    exec_timeout_minutes: setting(number({ max: 1440 }), 5, "The longest that one may run; 0 lifts the limit."),
  },
  filter_sensitive_data: new Ignored((value) => !switchedOn(value)),
  ...lacking("load_image", "find_skills", "install_skill", "send_tts", "i2c", "spi", "serial"),
  ...inert("filter_min_length", "media_cleanup", "skills"),
} satisfies Schema;

export const mcpServerSchema = {
  enabled: setting(boolean, false, "Whether it is connected."),
  deferred: optional(boolean, "False keeps its tools in every request although discovery is on."),
  type: optional(
    oneOf(["stdio", "http", "sse"], { "streamable-http": "http" }),
    "Both URL types speak Streamable HTTP.",
    {
      defaultText: "by `url` or `command`",
    },
  ),
  command: setting(text, "", "The program to start."),
  args: setting(verbatim, [], "Its arguments."),
  env: setting(variables, {}, "Its environment variables.", { secret: true }),
  env_file: setting(text, "", "A file of further variables, absolute or relative to the workspace."),
  url: optional(exactUrl, "Where it listens."),
  headers: setting(headers, {}, "Added to each request.", { secret: true }),
} satisfies Schema;

export type McpServerConfig = Values<typeof mcpServerSchema> & { name: string };
