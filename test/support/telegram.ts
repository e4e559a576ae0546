import { sendJson, serve } from "./http.ts";
import { readHtml } from "./telegram-html.ts";

export const BOT_TOKEN = "555000111:dummy-bot-token-for-tests";

class Refused extends Error {
  constructor(description, { status = 400, ourFault = true } = {}) {
    super(description);
    this.status = status;
    this.ourFault = ourFault;
  }
}

function shownText({ text, parse_mode }) {
  if (!text?.isWellFormed()) throw new Refused("Bad Request: text must be encoded in UTF-8");
  if (Buffer.byteLength(text) > 32_768) throw new Refused("Bad Request: text is too long");
  if (parse_mode && parse_mode !== "HTML") throw new Refused("Bad Request: unsupported parse_mode");
  let shown = text;
  try {
    if (parse_mode) shown = readHtml(text);
  } catch (error) {
    throw new Refused(`Bad Request: can't parse entities: ${error.message}`);
  }
  if (!shown.trim()) throw new Refused("Bad Request: message text is empty");
  if (shown.length > 4096) throw new Refused("Bad Request: message is too long");
  return shown;
}

/**
 * A Bot API that refuses what Telegram refuses, and lists those refusals in `violations`.
 * `fail` plants a fault: `{ status, description, retryAfter }`, `{ hang }` (nothing happens),
 * `{ loseReply }` (it happens, unanswered) or `{ until }` (it happens when that promise resolves).
 */
export class LocalTelegram {
  calls = [];
  violations = [];
  /** Updates that no poll has confirmed. */
  pending = [];
  #chats = new Map();
  #faults = [];
  #updateId = 100;
  #wakePoll;

  static async start() {
    const telegram = new LocalTelegram();
    const { url, close } = await serve((request, body, response) => telegram.#handle(request, body, response));
    return Object.assign(telegram, { url, close });
  }

  /** A negative chat is a group. */
  say(chat, text, { from = chat > 0 ? chat : 1, username, topic, ...extra } = {}) {
    const room = this.#chats.get(chat) ?? { messages: [], topics: new Set(), lastId: 0 };
    this.#chats.set(chat, room);
    if (topic) room.topics.add(topic);
    const message = {
      message_id: ++room.lastId,
      date: Math.floor(Date.now() / 1000),
      chat: { id: chat, type: chat > 0 ? "private" : "supergroup" },
      from: { id: from, is_bot: false, first_name: `User ${from}`, username },
      text,
      ...(topic && { message_thread_id: topic, is_topic_message: true }),
      ...extra,
    };
    room.messages.push({ id: message.message_id });
    this.deliver(message);
    return message;
  }

  deliver(message, updateId = ++this.#updateId) {
    this.pending.push({ update_id: updateId, message });
    this.#wakePoll?.();
  }

  delete(chat, id) {
    const room = this.#chats.get(chat);
    room.messages = room.messages.filter((message) => message.id !== id);
  }

  /** The bot's messages as they stand now. */
  messages(chat, topic) {
    const all = this.#chats.get(chat)?.messages.filter((message) => message.text !== undefined) ?? [];
    return topic ? all.filter((message) => message.topic === topic) : all;
  }

  /** Their text, with measured durations left out. */
  texts(chat, topic) {
    return this.messages(chat, topic).map(({ text }) => text.replace(/^([✓✗] \S+) · [\d.]+ m?s/gm, "$1"));
  }

  callsOf(method) {
    return this.calls.filter((call) => call.method === method);
  }

  fail(method, fault, { when = () => true, times = 1 } = {}) {
    const planted = { method, fault, when, times };
    this.#faults.push(planted);
    return () => {
      planted.times = 0;
    };
  }

  async #handle(request, body, response) {
    const [, token, method] = /^\/bot(.*)\/(\w+)$/.exec(request.url) ?? [];
    const params = JSON.parse(body || "{}");
    const planted = this.#faults.find((each) => each.method === method && each.times > 0 && each.when(params));
    if (planted) planted.times--;
    const fault = planted?.fault ?? {};
    const call = { method, params, at: performance.now(), faulted: Boolean(planted) };
    this.calls.push(call);
    const refuse = (status, description, retry_after) =>
      sendJson(response, status, { ok: false, error_code: status, description, parameters: { retry_after } });

    if (token !== BOT_TOKEN) return refuse(401, "Unauthorized");
    if (fault.hang) return;
    if (fault.reset) return request.socket.destroy();
    if (fault.status) return refuse(fault.status, fault.description ?? "Planted fault", fault.retryAfter);
    await fault.until;
    try {
      const result = await this.#run(method, params, response);
      if (!fault.loseReply) sendJson(response, 200, { ok: true, result });
    } catch (error) {
      if (error.ourFault !== false) this.violations.push(`${method}: ${error.message}`);
      refuse(error.status ?? 500, error.message);
    }
  }

  #room({ chat_id, message_thread_id }) {
    const room = this.#chats.get(Number(chat_id));
    if (!room) throw new Refused("Bad Request: chat not found");
    if (message_thread_id !== undefined && !room.topics.has(message_thread_id)) {
      throw new Refused("Bad Request: message thread not found");
    }
    return room;
  }

  #run(method, params, response) {
    switch (method) {
      case "getMe":
        return { id: 555000111, is_bot: true, first_name: "Test", username: "test_bot" };
      case "deleteWebhook":
        if (params.drop_pending_updates) throw new Refused("Pending updates must not be dropped");
        return true;
      case "getUpdates":
        return this.#poll(params, response);
      case "sendChatAction":
        return Boolean(this.#room(params));
      case "sendMessage":
        return this.#send(params);
      case "editMessageText":
        return this.#edit(params);
      default:
        throw new Refused("Not Found", { status: 404 });
    }
  }

  async #poll({ offset = 0, timeout = 0 }, response) {
    this.pending = this.pending.filter(({ update_id }) => update_id >= offset);
    if (this.pending.length === 0 && timeout > 0) {
      await new Promise((resolve) => {
        this.#wakePoll = resolve;
        response.on("close", resolve);
        setTimeout(resolve, timeout * 1000).unref();
      });
      this.pending = this.pending.filter(({ update_id }) => update_id >= offset);
    }
    return this.pending.slice(0, 100);
  }

  #send(params) {
    const room = this.#room(params);
    const { message_id: quoted, allow_sending_without_reply } = params.reply_parameters ?? {};
    const quote = room.messages.find(({ id }) => id === quoted)?.id;
    if (quoted && !quote && !allow_sending_without_reply)
      throw new Refused("Bad Request: message to be replied not found");
    const text = shownText(params);
    const id = ++room.lastId;
    room.messages.push({ id, text, html: params.text, topic: params.message_thread_id, quote });
    return { message_id: id, text };
  }

  #edit(params) {
    if ("message_thread_id" in params) throw new Refused("Bad Request: an edit takes no thread");
    const message = this.#room(params).messages.find(({ id }) => id === params.message_id);
    if (!message) throw new Refused("Bad Request: message to edit not found", { ourFault: false });
    if (message.text === undefined) throw new Refused("Bad Request: message can't be edited");
    if (message.html === params.text) throw new Refused("Bad Request: message is not modified", { ourFault: false });
    Object.assign(message, { text: shownText(params), html: params.text });
    return { message_id: message.id, text: message.text };
  }
}
