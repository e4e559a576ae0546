import { RESTJSONErrorCodes as Code, Routes } from "discord.js";
import type { ChannelConfig } from "../../config/channels.ts";
import type { Channel } from "../channel.ts";
import { Api } from "./api.ts";
import { download } from "./download.ts";
import { Refusal, tokenSetting } from "./failures.ts";
import { listen } from "./listen.ts";
import { discordMarkup } from "./markup.ts";
import { bodyOf, sendFile, sendPost } from "./outbound.ts";

const MIB = 1024 * 1024;
const GONE: readonly number[] = [Code.UnknownMessage, Code.UnknownChannel];

export function discordChannel({ name, rate_limit, settings }: ChannelConfig<"discord">): Channel {
  const api = new Api(name, settings.token.replace(/^Bot\s+/i, ""), settings.base_url);
  return {
    name,
    type: "discord",
    maxLength: 2000,
    measure: (text) => discordMarkup(text).length,
    pace: { overall: rate_limit.overall ?? 40, perChat: () => rate_limit.per_chat ?? 1 },
    // Discord promises "a few minutes".
    dedupesForMs: 60_000,

    async listen(link, signal) {
      if (api.token) return listen(api, link, signal);
      link.report({ state: "failed", reason: `There is no bot token. Set ${tokenSetting(name)}.` });
    },

    send: (to, post, signal) => sendPost(api, to, post, signal),

    async edit(to, id, content, signal) {
      await api.call("Patch", Routes.channelMessage(to.chat, id), { body: bodyOf(content) }, signal);
    },

    async remove(to, id, signal) {
      await api.call("Delete", Routes.channelMessage(to.chat, id), {}, signal).catch((error: unknown) => {
        if (!(error instanceof Refusal && GONE.includes(error.code))) throw error;
      });
    },

    directChat: async (user, signal) => (await api.openDirect(user, signal)).id,

    typing: {
      // Discord shows it for ten seconds.
      everyMs: 8000,
      async show(to, signal) {
        await api.call("Post", Routes.channelTyping(to.chat), {}, signal);
      },
    },

    files: {
      // The most that a subscriber can attach.
      maxDownload: 500 * MIB,
      maxUpload: 10 * MIB,
      download: (ref, signal) => download(ref, name, signal),
      upload: (to, file, signal) => sendFile(api, to, file, signal),
    },
  };
}
