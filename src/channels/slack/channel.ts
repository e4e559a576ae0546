import type { ChannelConfig } from "../../config/channels.ts";
import type { Channel } from "../channel.ts";
import { call } from "./api.ts";
import { MAX_TEXT, measure, slackContent } from "./blocks.ts";
import { isRefusal, notTheApi } from "./failures.ts";
import { slackFiles } from "./files.ts";
import { listen } from "./listen.ts";

/** An unfurl makes Slack fetch the link, which would let a planted URL carry data out with no click. */
const LITERAL = { unfurl_links: false, unfurl_media: false, mrkdwn: false };

export function slackChannel(config: ChannelConfig<"slack">): Channel {
  const { name, rate_limit } = config;
  return {
    name,
    type: "slack",
    maxLength: MAX_TEXT,
    measure,
    pace: { overall: rate_limit.overall ?? 0, perChat: () => rate_limit.per_chat ?? 1 },
    commandPrefix: "!",
    files: slackFiles(config),

    listen: (link, signal) => listen(config, link, signal),

    async send(to, post, signal) {
      const message = { channel: to.chat, thread_ts: to.thread, ...slackContent(post), ...LITERAL };
      const { ts } = await call(config, signal, (client) => client.chat.postMessage(message));
      if (!ts) throw notTheApi(name);
      return ts;
    },

    async edit(to, id, content, signal) {
      const message = { channel: to.chat, ts: id, ...slackContent(content), ...LITERAL };
      await call(config, signal, (client) => client.chat.update(message));
    },

    async remove(to, id, signal) {
      await call(config, signal, (client) => client.chat.delete({ channel: to.chat, ts: id })).catch(
        (error: unknown) => {
          if (!isRefusal(error, "message_not_found")) throw error;
        },
      );
    },

    async directChat(user, signal) {
      const { channel } = await call(config, signal, (client) => client.conversations.open({ users: user }));
      if (!channel?.id) throw notTheApi(name);
      return channel.id;
    },
  };
}
