const TAGS = new Set(["b", "i", "u", "s", "a", "code", "pre", "blockquote"]);
const ENTITIES = { "&lt;": "<", "&gt;": ">", "&amp;": "&", "&quot;": '"' };

/** What a reader sees of Telegram's HTML. Throws on anything that Telegram might not take. */
export function readHtml(html) {
  const open = [];
  let shown = "";
  for (const piece of html.split(/(<[^<>]*>|&\w+;)/)) {
    const tag = /^<(\/?)(\w+)((?: (?:href|class)="[^"]*")?)>$/.exec(piece);
    if (tag) {
      const [, closing, name] = tag;
      if (!TAGS.has(name)) throw new Error(`unsupported tag ${name}`);
      if (closing && open.pop() !== name) throw new Error(`unmatched end tag ${name}`);
      if (closing) continue;
      if (open.includes("code") || (open.includes("pre") && name !== "code")) throw new Error("a tag inside code");
      if (open.includes(name)) throw new Error(`nested ${name}`);
      open.push(name);
    } else if (piece in ENTITIES) shown += ENTITIES[piece];
    else if (/[<>&]/.test(piece)) throw new Error(`unescaped character in ${piece.slice(0, 40)}`);
    else shown += piece;
  }
  if (open.length > 0) throw new Error(`unclosed ${open.pop()}`);
  return shown;
}
