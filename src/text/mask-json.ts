import { createScanner } from "jsonc-parser";
import { parsedJson } from "./json.ts";
import { isSecretKey, MASK, type Masker } from "./mask.ts";

/** Under these, a key such as `token` names a parameter and holds its schema. */
const SCHEMAS = ["parameters", "input_schema", "parametersJsonSchema"];

/** Random enough to pass for a token now and then, and worthless once changed. */
function isOpaque(value: string, key = ""): boolean {
  if (/signature$|encrypted_?content$|redacted_?data$/i.test(key)) return !/\s/.test(value);
  return (
    /^(data|url|image_url)$/.test(key) && value.length > 64 && /^(data:[\w/+.-]+;base64,)?[A-Za-z\d+/]+=*$/.test(value)
  );
}

/** Where a value stands. Each level is worked out from the one above, so depth costs nothing. */
interface Level {
  key: string;
  inTools?: boolean;
  inSchema?: boolean;
  secret?: boolean;
}

function under(outer: Level | undefined, key: string): Level {
  const inTools = outer ? outer.inTools : key === "tools";
  const inSchema = outer?.inSchema || (inTools && SCHEMAS.includes(key));
  return { key, inTools, inSchema, secret: !inSchema && (outer?.secret || isSecretKey(key)) };
}

const isJson = (text: string): boolean => /^\s*[[{]/.test(text) && parsedJson(text) !== undefined;

/** A string may hold JSON, as a request and a call's arguments do, or a stream of events that each do. */
function maskedText(text: string, masker: Masker): string {
  if (isJson(text)) return maskedJson(text, masker);
  if (!/^(data|event): ?/m.test(text)) return masker.text(text);
  const pieces = text.split(/(?<=^data: ?)([[{].*)/m);
  return pieces.map((piece) => (isJson(piece) ? maskedJson(piece, masker) : masker.text(piece))).join("");
}

/** Hides secrets in JSON text by value, by shape and by key. It stays valid, and every other byte stays as it is. */
export function maskedJson(json: string, masker: Masker): string {
  const scanner = createScanner(json, true);
  const colon = /\s*:/y;
  const levels: Level[] = [];
  let [done, copied] = ["", 0];
  for (scanner.scan(); scanner.getTokenOffset() < json.length; scanner.scan()) {
    const [from, to, value] = [scanner.getTokenOffset(), scanner.getPosition(), scanner.getTokenValue()];
    const first = json.charAt(from);
    if (first === "{" || first === "[") levels.push(under(levels.at(-1), ""));
    if (first === "}" || first === "]") levels.pop();
    if (!/["\d-]/.test(first)) continue;
    colon.lastIndex = to;
    let shown: string;
    if (colon.test(json)) {
      levels[levels.length - 1] = under(levels.at(-2), value);
      shown = masker.prose(value);
    } else if (levels.at(-1)?.secret) shown = MASK;
    else shown = isOpaque(value, levels.at(-1)?.key) ? masker.redact(value) : maskedText(value, masker);
    if (shown === value) continue;
    done += json.slice(copied, from) + JSON.stringify(shown);
    copied = to;
  }
  return done + json.slice(copied);
}
