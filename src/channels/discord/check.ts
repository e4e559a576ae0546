import { type APIUser, Routes } from "discord.js";
import type { ChannelConfig } from "../../config/channels.ts";
import { Api } from "./api.ts";

/** The bot's name. Opens no socket. */
export async function checkDiscord({ name, settings }: ChannelConfig<"discord">, signal: AbortSignal): Promise<string> {
  const me = await new Api(name, settings.token, settings.base_url).json<APIUser>("Get", Routes.user(), {}, signal);
  return `@${me.username}`;
}
