import { webApi } from "@slack/bolt";
import { call, clientOptions, type SlackConfig } from "./api.ts";
import { BadToken, slackFailure } from "./failures.ts";

/** The bot's name. The socket's address is asked for and not used: an open socket would take events from a gateway. */
export async function checkSlack(config: SlackConfig, signal: AbortSignal): Promise<string> {
  const { bot_id, user } = await call(config, signal, (client) => client.auth.test());
  if (!bot_id) throw new BadToken(config.name, "bot_token", "it is not a bot's, xoxb-…");
  try {
    await new webApi.WebClient(config.settings.app_token, clientOptions(config, signal)).apps.connections.open();
  } catch (error) {
    throw slackFailure(error, config.name, "app_token");
  }
  return `@${user}`;
}
