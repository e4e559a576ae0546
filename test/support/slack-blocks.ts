/** Slack's answer `{ ok: false, error }`. It is a violation unless a correct client can meet it too. */
export class Refused extends Error {
  constructor(code, { detail = "", ourFault = true, needed = undefined } = {}) {
    super(code);
    Object.assign(this, { detail, ourFault, needed });
  }
}

function check(holds, detail) {
  if (!holds) throw new Refused("invalid_blocks", { detail });
}

function checkKeys(object, ...allowed) {
  for (const key of Object.keys(object)) check(allowed.includes(key), `${object.type ?? "style"} has no ${key}`);
}

function readInline(element, seen, inCode) {
  const { type, text, url, style = {} } = element;
  if (["user", "usergroup", "broadcast"].includes(type)) {
    const whom = element.user_id ?? element.usergroup_id ?? element.range;
    seen.pings.push(whom);
    return `@${whom}`;
  }
  check(type === "text" || type === "link", `no such element: ${type}`);
  checkKeys(element, "type", "text", "style", ...(type === "link" ? ["url"] : []));
  checkKeys(style, "bold", "italic", "strike", "code");
  check(type === "text" || URL.canParse(url), `not a URL: ${url}`);
  const shown = text ?? url;
  check(shown?.length > 0, "empty text");
  if (type === "link") seen.addresses.push(url);
  if (type === "link" && shown !== url) seen.links.push(url);
  if (style.bold) seen.bold.push(shown);
  if (style.code && !inCode) seen.code.push(shown);
  return shown;
}

function readRichText({ elements }, seen) {
  check(elements?.length > 0, "empty rich_text");
  const parts = elements.map((part, index) => {
    check(/^rich_text_(section|quote|preformatted)$/.test(part.type), `no such element: ${part.type}`);
    const [isSection, isCode] = [part.type === "rich_text_section", part.type === "rich_text_preformatted"];
    checkKeys(part, "type", "elements", ...(isSection ? [] : ["border"]));
    check(part.elements?.length > 0, `empty ${part.type}`);
    const text = part.elements.map((element) => readInline(element, seen, isCode)).join("");
    if (isCode) seen.code.push(text);
    return isSection && index < elements.length - 1 ? text.replace(/\n$/, "") : text;
  });
  return parts.join("\n");
}

function readButtons({ elements }) {
  check(elements?.length > 0 && elements.length <= 25, "1 to 25 buttons");
  check(new Set(elements.map(({ action_id }) => action_id)).size === elements.length, "action_id is not unique");
  for (const button of elements) {
    checkKeys(button, "type", "action_id", "text", "value", "style");
    check(button.type === "button" && button.text?.type === "plain_text", "not a button");
    check(/^.{1,75}$/su.test(button.text.text), "a label has 1 to 75 characters");
    check(/^.{1,2000}$/s.test(button.value), "a value has 1 to 2000 characters");
    check([undefined, "primary", "danger"].includes(button.style), "no such style");
  }
  return elements;
}

/** What a reader gets from the parameters of a post or an update. Only the blocks that the adapter needs are known. */
export function readMessage({ text = "", blocks: json = "[]", parse, link_names, unfurl_links, unfurl_media }) {
  if (Buffer.byteLength(text) > 4000) throw new Refused("msg_too_long");
  if (Buffer.byteLength(json) > 13_000) throw new Refused("msg_blocks_too_long");
  if (!text.trim()) throw new Refused("no_text");
  const blocks = JSON.parse(json);
  check(blocks.length > 0 && blocks.length <= 50, "1 to 50 blocks");
  check(!/(?<!\\)(\\\\)*\\ud[89a-f]/i.test(json), "half of a surrogate pair");

  const seen = { code: [], links: [], bold: [], pings: [], addresses: [] };
  const lines = [];
  const buttons = [];
  for (const block of blocks) {
    check(block.type === "rich_text" || block.type === "actions", `no such block: ${block.type}`);
    if (block.type === "actions") buttons.push(...readButtons(block));
    else lines.push(readRichText(block, seen));
  }
  // The fallback is not shown, but it notifies.
  seen.pings.push(...[...text.matchAll(/<[@!]([^>|]+)/g)].map(([, whom]) => whom));
  if (link_names === "true" || parse === "full") seen.pings.push(...(text.match(/(?<=@)\w+/g) ?? []));
  const { addresses, ...rest } = seen;
  const linked = addresses.length > 0 || /https?:\/\//.test(text);
  const unfurls = linked && (unfurl_links !== "false" || unfurl_media !== "false");
  return { ...rest, text: lines.join("\n"), buttons, unfurls };
}
