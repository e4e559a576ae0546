import { boolean, integer, listOf, number, origin, prefix, proxyUrl, sender, text, token, url } from "./formats.ts";
import { inert, lacking, optional, type Schema, setting, type Values } from "./setting.ts";

const secret = (doc: string) => setting(token, "", doc, { secret: true });

function common(paces: { perChat: string; overall: string }) {
  return {
    enabled: optional(boolean, "Whether the bot runs.", { defaultText: "on if its token comes from the environment" }),
    allow_from: setting(
      listOf(sender, "ids and @names"),
      [],
      "Members, as `<id>`, `<type>:<id>` or `@name`. `*` admits anyone else as a guest.",
    ),
    group_trigger: {
      mention_only: setting(boolean, false, "In a group, answer only mentions, replies to the bot and commands."),
      prefixes: setting(listOf(prefix, "prefixes"), [], "Unless `mention_only` is on: those, and what begins so."),
    },
    placeholder: {
      enabled: setting(boolean, false, "Post a message at once, until there is something to show."),
      text: setting(listOf(text, "texts"), [], "One is picked at random.", { defaultText: "`Thinking...`" }),
    },
    typing: { enabled: setting(boolean, true, "Show that the bot is typing, where the platform can.") },
    rate_limit: {
      per_chat: optional(number(), "Messages a second in one chat; 0 lifts the limit.", { defaultText: paces.perChat }),
      overall: optional(number(), "Messages a second in all; 0 lifts the limit.", { defaultText: paces.overall }),
    },
    ...lacking("reasoning_channel_id"),
    ...inert("type"),
  } satisfies Schema;
}

function streaming(throttleSeconds: number, minGrowth: number) {
  return {
    enabled: setting(boolean, false, "Show the answer while it is written, by editing one message."),
    throttle_seconds: setting(number({ max: 600 }), throttleSeconds, "The least time between two of those edits."),
    min_growth_chars: setting(integer(), minGrowth, "The least new text that is worth one."),
  } satisfies Schema;
}

export const CHANNEL_SCHEMAS = {
  telegram: {
    ...common({ perChat: "1; in groups 20 a minute", overall: "30" }),
    settings: {
      token: secret("The bot's token, from @BotFather."),
      base_url: setting(url, "https://api.telegram.org", "The root of the Bot API."),
      proxy: optional(proxyUrl, "A proxy for all that goes to Telegram. `HTTPS_PROXY` and its kin are not read."),
      poll_timeout_seconds: setting(integer({ min: 1, max: 50 }), 30, "How long one poll is held open."),
      media_group_delay_ms: setting(
        integer({ zeroMeans: 500, max: 10_000 }),
        500,
        "How long to wait for the next item of an album.",
      ),
      streaming: streaming(3, 200),
      ...lacking("use_markdown_v2"),
    },
  },
  discord: {
    ...common({ perChat: "1", overall: "40" }),
    settings: {
      token: secret("The bot's token, from the developer portal."),
      base_url: setting(url, "https://discord.com/api", "The base of the REST API, ending in `/api`."),
      streaming: streaming(3, 200),
      ...lacking("proxy", "mention_only"),
    },
  },
  slack: {
    ...common({ perChat: "1", overall: "none" }),
    settings: {
      bot_token: secret("The bot token, `xoxb-…`."),
      app_token: secret("The app-level token, `xapp-…`."),
      base_url: setting(url, "https://slack.com/api", "The URL of the Web API, ending in `/api/`."),
      streaming: streaming(3, 200),
    },
  },
  pico: {
    ...common({ perChat: "none", overall: "none" }),
    settings: {
      token: secret("What a client must present."),
      allow_token_query: setting(boolean, false, "Also take the token from `?token=`, where proxies may log it."),
      allow_origins: setting(listOf(origin, "origins"), [], "Web pages that may connect. `*` is any."),
      ping_interval: setting(number({ zeroMeans: 30, max: 3600 }), 30, "Seconds between pings."),
      read_timeout: setting(number({ zeroMeans: 60, max: 7200 }), 60, "Seconds of silence that end a connection."),
      max_connections: setting(integer({ zeroMeans: 100 }), 100, "Connections at once."),
      streaming: streaming(0, 1),
      ...inert("write_timeout"),
    },
  },
} satisfies Record<string, Schema>;

export type ChannelType = keyof typeof CHANNEL_SCHEMAS;

export const CHANNEL_TYPES = Object.keys(CHANNEL_SCHEMAS) as ChannelType[];

/** The settings that say which bot it is. One in the environment enables the channel. */
export const TOKEN_KEYS: Readonly<Record<ChannelType, readonly string[]>> = {
  telegram: ["token"],
  discord: ["token"],
  slack: ["bot_token", "app_token"],
  pico: ["token"],
};

export const LACKING_CHANNEL_TYPES: readonly string[] = [
  ...["pico_client", "feishu", "weixin", "wecom", "dingtalk", "matrix", "line", "onebot", "qq", "irc", "vk"],
  ...["maixcam", "whatsapp", "whatsapp_native", "teams_webhook", "slack_webhook", "mqtt"],
];

export type ChannelConfig<Type extends ChannelType = ChannelType> = Type extends ChannelType
  ? Values<(typeof CHANNEL_SCHEMAS)[Type]> & { name: string; type: Type }
  : never;
