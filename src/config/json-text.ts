import { applyEdits, createScanner, findNodeAtLocation, format, type JSONPath, modify, parseTree } from "jsonc-parser";

const nodeAt = (text: string, path: JSONPath) => {
  const tree = parseTree(text, [], { allowTrailingComma: true });
  return tree && findNodeAtLocation(tree, [...path]);
};

const spliced = (text: string, from: number, to: number, content = ""): string =>
  text.slice(0, from) + content + text.slice(to);

/** Where the comma is, if one comes next. */
function commaAfter(text: string, offset: number): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(offset);
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

/** The library's own removal takes the neighbours' comments along. */
export function withoutValue(text: string, path: JSONPath): string {
  const value = nodeAt(text, path);
  if (!value) return text;
  const node = value.parent?.type === "property" ? value.parent : value;
  const end = node.offset + node.length;
  const start = text.slice(0, node.offset).replace(/(\r?\n)?[ \t]*$/, "").length;
  const own = commaAfter(text, end);
  const rest = own === undefined ? text : spliced(text, own, own + 1);
  // With more on its line, the line break stays: the line above may end in a comment.
  const cut = spliced(rest, /^[ \t]*\r?\n/.test(rest.slice(end)) ? start : node.offset, end);
  const before = node.parent?.children?.findLast(({ offset }) => offset < node.offset);
  const dangling = own === undefined && before ? commaAfter(cut, before.offset + before.length) : undefined;
  return dangling === undefined ? cut : spliced(cut, dangling, dangling + 1);
}

/** In a list, the index -1 appends. */
export function withValue(text: string, path: JSONPath, value: unknown): string {
  // Go writes null for an empty list or map.
  const blank = path.findIndex((_, depth) => nodeAt(text, path.slice(0, depth))?.type === "null");
  if (blank >= 0)
    return withValue(withValue(text, path.slice(0, blank), typeof path[blank] === "number" ? [] : {}), path, value);

  const [edit] = modify(text, [...path], value, {});
  if (!edit) return text;
  const { offset } = edit;
  let { content, length } = edit;
  // A comment at the end of the last line stays with the value that it is about.
  const [line, comma, comment, eol] =
    /^(,?)([ \t]*(?:\/\/.*|\/\*.*\*\/[ \t]*))(?=(\r?\n))/.exec(text.slice(offset)) ?? [];
  if (line && content.startsWith(","))
    [content, length] = [`,${comment}${eol}${content.slice(1)}${comma}`, line.length];

  const changed = spliced(text, offset, offset + length, content);
  if (length > 0 && !line && typeof value !== "object") return changed;
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const options = { insertSpaces: !indent.includes("\t"), tabSize: indent.length };
  const lineStart = changed.lastIndexOf("\n", offset) + 1;
  const lineEnd = offset + content.length + changed.slice(offset + content.length).search(/[\r\n]|$/);
  return applyEdits(changed, format(changed, { offset: lineStart, length: lineEnd - lineStart }, options));
}
