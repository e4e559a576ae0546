const shows = (piece) => (match, out, style) => out.push({ ...style, text: piece(match) });
const nests = (added) => (match, out, style) => read(match[1] ?? match[2], out, { ...style, ...added });
const hides = () => {};

/** Markup that the adapter never means to write. It changes the text, so a test that compares text sees it. */
const UNMEANT = [
  /^<(?:@[!&]?|#)\d+>/,
  /^<t:-?\d+(?::\w)?>/,
  /^<a?:\w+:\d+>/,
  /^<\/[\w -]+:\d+>/,
  /^<id:\w+>/,
  /^:[\w+-]+:/,
  /^\|\|[\s\S]+?\|\|/,
  /^__(?:\\[\s\S]|[^\\])+?__(?!_)/,
].map((pattern) => [pattern, shows(() => "\ufffc")]);

const AT_LINE_START = [
  [/^ *>>> ([\s\S]*)/, nests({ quoted: true })],
  [
    /^ *> [^\n]*(?:\n *> [^\n]*)*/,
    ([lines], out, style) => read(lines.replace(/^ *> /gm, ""), out, { ...style, quoted: true }),
    (style) => !style.quoted,
  ],
  [/^ *(?:#{1,3}|-#) +(?=\S)/, hides],
  [/^ *(?:[-*+]|\d+\.) +(?=\S)/, shows(() => "\ufffc")],
];

const INLINE = [
  [
    /^```(?:([\w+.#-]+?)\n)?\n*([^\n][\s\S]*?)\n*```/,
    ([, language = "", text], out, style) => out.push({ ...style, code: true, language, text }),
  ],
  [/^\\([^0-9A-Za-z\s])/, shows((match) => match[1])],
  [/^<([^: >]+:\/[^ >]+)>/, ([, text], out, style) => out.push({ ...style, url: true, text })],
  [/^https?:\/\/[^\s<]+[^<.,:;"')\]\s]/, ([text], out, style) => out.push({ ...style, url: true, text })],
  [/^\[([^\]]*)\]\(<?(https?:\/\/[^\s>)]+)>?\)/, ([, text, href], out, style) => out.push({ ...style, href, text })],
  ...UNMEANT,
  [
    /^\b_((?:__|\\[\s\S]|[^\\_])+?)_\b|^\*(?=\S)((?:\*\*|\\[\s\S]|\s+(?:\\[\s\S]|[^\s*\\]|\*\*)|[^\s*\\])+?)\*(?!\*)/,
    nests({ italic: true }),
  ],
  [/^\*\*((?:\\[\s\S]|[^\\])+?)\*\*(?!\*)/, nests({ bold: true })],
  [/^~~([\s\S]+?)~~(?!_)/, nests({ strike: true })],
  [
    /^(`+)([\s\S]*?[^`])\1(?!`)/,
    (match, out, style) => out.push({ ...style, code: true, text: match[2].replace(/^ (?= *`)|(` *) $/g, "$1") }),
  ],
  [/^[\s\S]/, shows(([char]) => char)],
];

function read(markup, out, style) {
  for (let at = 0; at < markup.length; ) {
    const rest = markup.slice(at);
    const rules = at === 0 || markup[at - 1] === "\n" ? [...AT_LINE_START, ...INLINE] : INLINE;
    const [pattern, act] = rules.find(([each, , allowed]) => each.test(rest) && (allowed?.(style) ?? true));
    const match = pattern.exec(rest);
    act(match, out, style);
    at += match[0].length;
  }
}

/** The spans that a reader sees. Discord publishes no grammar; these are simple-markdown's rules, with its additions. */
export function readMarkup(markup) {
  const pieces = [];
  read(markup, pieces, {});
  const spans = [];
  let lastStyle = "";
  for (const { text, ...style } of pieces) {
    const visible = text.replaceAll("\u200b", "");
    if (JSON.stringify(style) === lastStyle) spans.at(-1).text += visible;
    else spans.push({ ...style, text: visible });
    lastStyle = JSON.stringify(style);
  }
  return spans;
}
