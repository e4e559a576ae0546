import type { Address } from "../../run/principal.ts";
import type { Channel, Content } from "../channel.ts";
import { apiSignal, type TelegramConfig, telegramClient } from "./api.ts";
import { says, telegramFailure } from "./failures.ts";
import { telegramFiles } from "./files.ts";
import { telegramText } from "./html.ts";
import { poll } from "./polling.ts";
import { following, GENERAL_TOPIC, postedAt, postedId, targetOf } from "./targets.ts";

function bodyOf({ text, buttons = [] }: Content) {
  const row = buttons.map(({ label, data, style }) => ({ text: label, callback_data: data, style }));
  return {
    ...telegramText(text),
    // A preview makes Telegram fetch the link, which would let a planted URL carry data out with no click.
    link_preview_options: { is_disabled: true },
    ...(row.length > 0 && { reply_markup: { inline_keyboard: [row] } }),
  };
}

function quoting({ quote }: Address) {
  return quote && { reply_parameters: { message_id: Number(quote), allow_sending_without_reply: true } };
}

export function telegramChannel(config: TelegramConfig): Channel {
  const { name, rate_limit, settings } = config;
  const client = telegramClient(config);
  const { api } = client;
  const forums = new Set<string>();
  const fail = (error: unknown): never => {
    throw telegramFailure(error, config);
  };
  const failUnless = (words: string) => (error: unknown) => says(error, words) || fail(error);
  return {
    name,
    type: "telegram",
    maxLength: 4096,
    pace: {
      overall: rate_limit.overall ?? 30,
      perChat: (chat) => rate_limit.per_chat ?? (chat.startsWith("-") ? 20 / 60 : 1),
    },
    files: telegramFiles(client, config),

    async listen(link, stop) {
      if (settings.token) return poll({ api, config, link, stop, forums });
      link.report({
        state: "failed",
        reason: `There is no bot token. Set channel_list.${name}.settings.token or PICOCLAW_CHANNELS_TELEGRAM_TOKEN.`,
      });
    },

    async send(to, post, signal) {
      const answer = post.kind === "answer";
      const body = { ...bodyOf(post), disable_notification: !answer };
      const sent = await following(to, (target) =>
        api.raw.sendMessage({ ...targetOf(target), ...body, ...(answer && quoting(target)) }, apiSignal(signal)),
      ).catch(fail);
      return postedId(to, sent);
    },

    async edit(to, id, content, signal) {
      const message = { ...postedAt(to, id), ...bodyOf(content) };
      await api.raw.editMessageText(message, apiSignal(signal)).catch(failUnless("message is not modified"));
    },

    async remove(to, id, signal) {
      await api.raw.deleteMessage(postedAt(to, id), apiSignal(signal)).catch(failUnless("message to delete not found"));
    },

    // A private chat has the id of its person.
    directChat: async (user) => user,

    typing: {
      // Telegram shows it for five seconds.
      everyMs: 4000,
      async show(to, signal) {
        // The General topic's id is refused on a send, yet typing shows there only with it.
        const thread = to.thread ?? (forums.has(to.chat) ? String(GENERAL_TOPIC) : undefined);
        await following({ ...to, thread }, (target) =>
          api.raw.sendChatAction({ ...targetOf(target), action: "typing" }, apiSignal(signal)),
        ).catch(fail);
      },
    },
  };
}
