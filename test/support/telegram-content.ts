import { parseHtml } from "./telegram-html.ts";

export class Refused extends Error {
  constructor(description, { status = 400, ourFault = true, parameters } = {}) {
    super(description);
    Object.assign(this, { status, ourFault, parameters });
  }
}

const DETECTED =
  /(?<url>(?:https?:\/\/[\w:@-]+\.[\w.:@-]+|\b[\w.-]+\.(?:com|org|net)\b)(?:[/?#]\S*)?)|(?<bot_command>(?<!\S)\/\w+(?:@\w+)?)|(?<mention>(?<![\p{L}\p{N}_])@\w{4,32}\b)/gu;

/** The entities that Telegram finds by itself, outside code and labelled links. */
export function detected(text, given = []) {
  const closed = given.filter(({ type }) => ["code", "pre", "text_link"].includes(type));
  return [...text.matchAll(DETECTED)]
    .map(({ 0: found, index, groups }) => ({
      type: Object.keys(groups).find((type) => groups[type]),
      offset: index,
      length: found.length,
    }))
    .filter(
      (one) => !closed.some(({ offset, length }) => offset < one.offset + one.length && one.offset < offset + length),
    );
}

function parsed({ text, parse_mode, entities }) {
  if (!text?.isWellFormed()) throw new Refused("Bad Request: text must be encoded in UTF-8");
  if (Buffer.byteLength(text) > 32_768) throw new Refused("Bad Request: text is too long");
  if (parse_mode && (parse_mode !== "HTML" || entities)) throw new Refused("Bad Request: unsupported parse_mode");
  if (entities?.some(({ offset, length }) => !(offset >= 0 && length > 0 && offset + length <= text.length))) {
    throw new Refused("Bad Request: can't parse entities: an entity lies outside the text");
  }
  try {
    return parse_mode ? parseHtml(text) : { text, entities: entities ?? [] };
  } catch (error) {
    throw new Refused(`Bad Request: can't parse entities: ${error.message}`);
  }
}

/** What a send or an edit makes of a message. */
export function contentOf(params) {
  const { text, entities: marked } = parsed(params);
  // A link to a host with no dot is dropped without a word.
  const given = marked.filter(({ url = "" }) => !/^https?:\/\/[^./]*(\/|$)/.test(url));
  if (!text.trim()) throw new Refused("Bad Request: message text is empty");
  if (text.length > 4096) throw new Refused("Bad Request: message is too long");
  const keyboard = params.reply_markup?.inline_keyboard.flat() ?? [];
  if (keyboard.some(({ text, callback_data }) => !text || !callback_data || Buffer.byteLength(callback_data) > 64)) {
    throw new Refused("Bad Request: BUTTON_DATA_INVALID");
  }
  const entities = [...given, ...detected(text, given)];
  const of = (...types) => entities.filter(({ type }) => types.includes(type));
  const pieces = (...types) => of(...types).map(({ offset, length }) => text.slice(offset, offset + length));
  const links = of("text_link").map(({ url }) => url);
  return {
    text,
    html: params.text,
    keyboard,
    code: pieces("code", "pre"),
    bold: pieces("bold"),
    links,
    pings: [...pieces("mention", "text_mention"), ...links.filter((url) => url.startsWith("tg://user"))],
    unfurls: of("url", "text_link").length > 0 && !params.link_preview_options?.is_disabled,
  };
}

/** The parameters of a request, and the files that they name as `attach://<name>`. */
export function readRequest(request, body) {
  const [, boundary] = /^multipart\/form-data; boundary=(.+)$/.exec(request.headers["content-type"]) ?? [];
  if (!boundary) return { params: JSON.parse(body.toString() || "{}"), attached: {} };
  const params = {};
  const attached = {};
  for (const part of `\r\n${body.toString("latin1")}`.split(`\r\n--${boundary}`).slice(1, -1)) {
    const gap = part.indexOf("\r\n\r\n");
    const head = Buffer.from(part.slice(0, gap), "latin1").toString();
    const bytes = Buffer.from(part.slice(gap + 4), "latin1");
    const [, key, quoted, bare] = /; ?name="([^"]*)"(?:; ?filename=(?:"([^"]*)"|([^;\r]*)))?/.exec(head);
    const name = quoted ?? bare;
    if (name !== undefined) attached[`attach://${key}`] = { name, bytes };
    else params[key] = key !== "chat_id" && /^(\d+|true|false|\{.*\})$/.test(bytes) ? JSON.parse(bytes) : String(bytes);
  }
  return { params, attached };
}
