import { Api, GrammyError } from "grammy";
import type { ChannelConfig } from "../../config/channels.ts";
import type { Address } from "../../run/principal.ts";
import type { Channel } from "../channel.ts";
import { apiSignal } from "./api.ts";
import { telegramFailure } from "./failures.ts";
import { telegramText } from "./html.ts";
import { poll } from "./polling.ts";

/** A preview makes Telegram fetch the link, which would let a planted URL carry data out with no click. */
const NO_PREVIEW = { link_preview_options: { is_disabled: true } };

const threadOf = ({ thread }: Address): number | undefined => (thread === undefined ? undefined : Number(thread));

export function telegramChannel({ name, rate_limit, settings }: ChannelConfig<"telegram">): Channel {
  const api = new Api(settings.token, { apiRoot: settings.base_url });
  const fail = (error: unknown): never => {
    throw telegramFailure(error, name);
  };
  return {
    name,
    type: "telegram",
    maxLength: 4096,
    pace: {
      overall: rate_limit.overall ?? 30,
      perChat: (chat) => rate_limit.per_chat ?? (chat.startsWith("-") ? 20 / 60 : 1),
    },

    async listen(link, signal) {
      if (settings.token) return poll(api, name, settings.poll_timeout_seconds, link, signal);
      link.report({
        state: "failed",
        reason: `There is no bot token. Set channel_list.${name}.settings.token or PICOCLAW_CHANNELS_TELEGRAM_TOKEN.`,
      });
    },

    async send(to, { text, kind }, signal) {
      const quoting = kind === "answer" && to.quote !== undefined;
      const message = {
        chat_id: to.chat,
        message_thread_id: threadOf(to),
        ...telegramText(text),
        ...NO_PREVIEW,
        disable_notification: kind !== "answer",
        ...(quoting && { reply_parameters: { message_id: Number(to.quote), allow_sending_without_reply: true } }),
      };
      const sent = await api.raw.sendMessage(message, apiSignal(signal)).catch(fail);
      return String(sent.message_id);
    },

    async edit(to, id, { text }, signal) {
      const message = { chat_id: to.chat, message_id: Number(id), ...telegramText(text), ...NO_PREVIEW };
      await api.raw.editMessageText(message, apiSignal(signal)).catch((error: unknown) => {
        if (!(error instanceof GrammyError && error.description?.includes("message is not modified"))) fail(error);
      });
    },

    typing: {
      // Telegram shows it for five seconds.
      everyMs: 4000,
      async show(to, signal) {
        await api.sendChatAction(to.chat, "typing", { message_thread_id: threadOf(to) }, apiSignal(signal)).catch(fail);
      },
    },
  };
}
