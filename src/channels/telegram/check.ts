import { apiSignal, type TelegramConfig, telegramClient } from "./api.ts";
import { telegramFailure } from "./failures.ts";

/** The bot's name. Asks for no updates, which would cut off a gateway that is polling. */
export async function checkTelegram(config: TelegramConfig, signal: AbortSignal): Promise<string> {
  try {
    return `@${(await telegramClient(config).api.getMe(apiSignal(signal))).username}`;
  } catch (error) {
    throw telegramFailure(error, config);
  }
}
