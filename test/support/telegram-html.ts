const TAGS = {
  b: "bold",
  i: "italic",
  u: "underline",
  s: "strikethrough",
  a: "text_link",
  code: "code",
  pre: "pre",
  blockquote: "blockquote",
};
const ESCAPES = { "&lt;": "<", "&gt;": ">", "&amp;": "&", "&quot;": '"' };

/** Telegram's HTML as text and entities. Throws on anything that Telegram might not take. */
export function parseHtml(html) {
  const open = [];
  const entities = [];
  const inside = (tag) => open.some(({ name }) => name === tag);
  let text = "";
  for (const piece of html.split(/(<[^<>]*>|&\w+;)/)) {
    const tag = /^<(\/?)(\w+)(?: href="([^"]*)"| class="[^"]*")?>$/.exec(piece);
    if (tag) {
      const [, closing, name, href] = tag;
      if (!Object.hasOwn(TAGS, name)) throw new Error(`unsupported tag ${name}`);
      if (closing) {
        const start = open.pop();
        if (start?.name !== name) throw new Error(`unmatched end tag ${name}`);
        const { offset, url } = start;
        // Code in a block only names the block's language.
        if (!inside("pre")) entities.push({ type: TAGS[name], offset, length: text.length - offset, url });
        continue;
      }
      if (inside("code") || (inside("pre") && name !== "code")) throw new Error("a tag inside code");
      if (inside(name)) throw new Error(`nested ${name}`);
      open.push({ name, offset: text.length, url: href?.replace(/&\w+;/g, (escaped) => ESCAPES[escaped]) });
    } else if (Object.hasOwn(ESCAPES, piece)) text += ESCAPES[piece];
    else if (/[<>&]/.test(piece)) throw new Error(`unescaped character in ${piece.slice(0, 40)}`);
    else text += piece;
  }
  if (open.length > 0) throw new Error(`unclosed ${open.pop().name}`);
  return { text, entities };
}

/** What a reader sees of it. */
export function readHtml(html) {
  return parseHtml(html).text;
}
