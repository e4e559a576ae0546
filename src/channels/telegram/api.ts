import type { Agent } from "node:http";
import { Api } from "grammy";
import type { ChannelConfig } from "../../config/channels.ts";

export type TelegramConfig = ChannelConfig<"telegram">;

export interface Client {
  api: Api;
  /** The proxy's agent, if there is a proxy. It is there from the first call of `api` on. */
  agent(): Agent | undefined;
}

export function telegramClient({ name, settings: { token, base_url, proxy } }: TelegramConfig): Client {
  let agent: Agent | undefined;
  const api = new Api(token, { apiRoot: base_url, ...(proxy && { baseFetchConfig: { agent: () => agent } }) });
  if (proxy) {
    api.config.use(async (call, method, payload, signal) => {
      const { proxyAgent } = await import("../../config/proxy.ts");
      agent ??= proxyAgent(proxy, base_url, `channel_list.${name}.settings.proxy`);
      return call(method, payload, signal);
    });
  }
  return { api, agent: () => agent };
}

/** grammY declares a polyfill's AbortSignal, and works with the built-in one. */
export function apiSignal(signal: AbortSignal): Parameters<Api["getMe"]>[0] {
  return signal as Parameters<Api["getMe"]>[0];
}
