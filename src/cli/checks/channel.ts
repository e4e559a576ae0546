import { TokenRefused } from "../../channels/channel.ts";
import { type ChannelConfig, TOKEN_KEYS } from "../../config/channels.ts";
import { valueAt } from "../../config/files.ts";
import { channelEnvPrefix } from "../../config/schema.ts";
import { variableOf } from "../../config/setting.ts";
import { messageOf } from "../../text/errors.ts";
import { type Finding, failure, ok } from "./finding.ts";

const TIMEOUT_MS = 15_000;

export const TOKEN_ORIGINS = {
  telegram: "@BotFather in Telegram gives the token.",
  discord: "The token is under Bot in Discord's developer portal. Turn on Message Content Intent there too.",
  slack:
    "At api.slack.com/apps, the bot token is under OAuth & Permissions, and the app token under Basic Information.",
  pico: "Any long random text will do.",
};

export const missingTokens = ({ type, settings }: ChannelConfig): string[] =>
  TOKEN_KEYS[type].filter((key) => !valueAt(settings, key));

async function botName(config: ChannelConfig, signal: AbortSignal): Promise<string | undefined> {
  switch (config.type) {
    case "telegram":
      return (await import("../../channels/telegram/check.ts")).checkTelegram(config, signal);
    case "discord":
      return (await import("../../channels/discord/check.ts")).checkDiscord(config, signal);
    case "slack":
      return (await import("../../channels/slack/check.ts")).checkSlack(config, signal);
    case "pico":
      return undefined;
  }
}

export async function checkChannel(config: ChannelConfig): Promise<Finding> {
  const { name, type } = config;
  const [missing] = missingTokens(config);
  if (missing) {
    const places = `channel_list.${name}.settings.${missing} or ${variableOf(channelEnvPrefix(type), missing)}`;
    return failure(`There is no ${missing.replace("_", " ")}.`, `Set ${places}. ${TOKEN_ORIGINS[type]}`);
  }
  try {
    const bot = await botName(config, AbortSignal.timeout(TIMEOUT_MS));
    return ok(bot ? `The token is that of ${bot}.` : "It has a token.");
  } catch (error) {
    const remedy = `Check the network and channel_list.${name}.settings, or try again later.`;
    return failure(messageOf(error), error instanceof TokenRefused ? TOKEN_ORIGINS[type] : remedy);
  }
}
