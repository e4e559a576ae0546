import { isIP } from "node:net";
import { isObject, type JsonObject } from "../run/messages.ts";
import { NOT_HERE } from "./secrets.ts";

export interface Format<Value> {
  /** Completes "expected …" in errors, and is the type in the reference. */
  allowed: string;
  /** Undefined for a wrong value. Environment variables arrive as text, and people quote things, so text is read too. */
  read(value: unknown, fromEnv: boolean): Value | undefined;
}

/** A long number has already become text, with all its digits. */
function asText(value: unknown): string | undefined {
  return typeof value === "string" || typeof value === "number" ? String(value).trim() : undefined;
}

function textFormat<Value>(allowed: string, read: (text: string) => Value | undefined): Format<Value> {
  return {
    allowed,
    read(value) {
      const given = asText(value);
      return given === undefined ? undefined : read(given);
    },
  };
}

export const text = textFormat("text", (given) => given);

/** A pasted key that kept a line break or gained a curly quote could not be sent in a header. */
export const token = textFormat("ASCII text without spaces", (given) => (/^[!-~]*$/.test(given) ? given : undefined));

export const boolean: Format<boolean> = {
  allowed: "true or false (also t/f, 1/0, yes/no, on/off)",
  read(value) {
    if (typeof value === "boolean") return value;
    const word = asText(value)?.toLowerCase() ?? "";
    if (["true", "t", "1", "yes", "on"].includes(word)) return true;
    return ["false", "f", "0", "no", "off"].includes(word) ? false : undefined;
  },
};

export const DAY_SECONDS = 86_400;

interface Range {
  min?: number;
  max?: number;
  /** PicoClaw reads 0 or less as "not set" for some keys, and writes 0 for them. */
  zeroMeans?: number;
}

function numeric(noun: string, pattern: RegExp, { min = 0, max, zeroMeans }: Range): Format<number> {
  const range = max === undefined ? ` from ${min}` : ` from ${min} to ${max}`;
  const allowed =
    zeroMeans === undefined ? noun + range : `${noun}${max ? ` up to ${max}` : ""} (0 means ${zeroMeans})`;
  return textFormat(allowed, (given) => {
    if (!pattern.test(given)) return undefined;
    const value = Number(given);
    if (zeroMeans !== undefined && value <= 0) return zeroMeans;
    return value >= min && value <= (max ?? Number.MAX_SAFE_INTEGER) ? value : undefined;
  });
}

export const integer = (range: Range = {}): Format<number> => numeric("a whole number", /^-?\d+$/, range);
export const number = (range: Range = {}): Format<number> => numeric("a number", /^-?(\d+|\d*\.\d+)$/, range);

export function oneOf<const Word extends string>(
  words: readonly Word[],
  aliases: Record<string, NoInfer<Word>> = {},
): Format<Word> {
  const known = new Map([...words.map((word) => [word, word] as const), ...Object.entries(aliases)]);
  return textFormat(`one of ${words.join(", ")}`, (given) => known.get(given.toLowerCase()));
}

export const exactUrl = textFormat("an http or https URL", (given) =>
  /^https?:\/\//i.test(given) && URL.canParse(given) ? given : undefined,
);

/** One that paths are added to. */
export const url = textFormat(exactUrl.allowed, (given) => exactUrl.read(given, false)?.replace(/\/+$/, ""));

export const proxyUrl = textFormat("an http, https or socks5 URL", (given) =>
  /^(https?|socks5h?):\/\//i.test(given) && URL.canParse(given) ? given : undefined,
);

/** A bare `/`, `?` or `#` would make the rest of a password pass for a part of the address, which errors show. */
const serverUrl = (allowed: string, scheme: RegExp): Format<string> =>
  textFormat(`${allowed}, with any special character of its password percent-encoded`, (given) =>
    scheme.test(given) && URL.canParse(given) ? given : undefined,
  );

export const redisUrl = serverUrl("a redis:// or rediss:// URL", /^rediss?:\/\/[^/?#]+(\/\d*(\?[^#]*)?|\?[^@#]*)?$/);
export const postgresUrl = serverUrl("a postgres:// URL", /^postgres(ql)?:\/\/[^/?#]*(\/[^@?#]*(\?[^#]*)?|\?[^@#]*)?$/);

export const origin = textFormat("an origin such as https://example.com, or *", (given) => {
  if (given === "*") return given;
  // Browser extensions and desktop shells have schemes of their own.
  const [, whole] = /^([a-z][\w+.-]*:\/\/[^/\s*]+)\/?$/i.exec(given) ?? [];
  return whole?.toLowerCase().replace(/^(http:.*):80$|^(https:.*):443$/, "$1$2");
});

/** A space at its end is kept, since `ai ` must not match `aim`. */
export const prefix: Format<string> = {
  allowed: "text",
  read: (value) => (typeof value === "string" ? value.trimStart() : undefined),
};

export const host = textFormat("a host name or an IP address, with no port", (given) => {
  const name = given.toLowerCase().replace(/^\[(.*)\]$/, "$1");
  if (name === "*") return "0.0.0.0";
  return isIP(name) || /^(?![\d.]+$)\w[\w-]*(\.\w[\w-]*)*$/.test(name) ? name : undefined;
});

export const hostOrRange = textFormat("a host name, an address or a CIDR range", (given) => {
  const [, address = "", bits] = /^(.*)\/(\d+)$/.exec(given) ?? [];
  if (bits === undefined) return given === "*" ? undefined : host.read(given, false);
  return isIP(address) && Number(bits) <= (isIP(address) === 4 ? 32 : 128) ? given : undefined;
});

/** Brackets, quotes or commas mean that a whole list was written where one entry belongs, which would match nobody. */
export const sender = textFormat("a sender", (given) => (/["[\],]/.test(given) ? undefined : given));

export const pattern = textFormat("a regular expression", (given) => {
  // JavaScript would take these forms of Go's for plain letters, and a rule that forbids would silently match nothing.
  if (/\[:\^?[a-z]+:\]|\\[AzQpP]/.test(given.replaceAll("\\\\", ""))) return undefined;
  try {
    // Go, and so PicoClaw, writes the flag inside the pattern.
    return given.startsWith("(?i)") ? new RegExp(given.slice(4), "i") : new RegExp(given);
  } catch {
    return undefined;
  }
});

/** One item stands for a list of one. Only an environment variable is split at commas. */
export function listOf<Item>(item: Format<Item>, plural: string): Format<Item[]> {
  return {
    allowed: `a list of ${plural}`,
    read(value, fromEnv) {
      const given: unknown[] = fromEnv ? String(value).split(/[,，]/) : [value].flat();
      const items = given
        .filter((each) => each !== null && each !== NOT_HERE && asText(each) !== "")
        .map((each) => item.read(each, false));
      return items.every((each) => each !== undefined) ? items : undefined;
    },
  };
}

export const object: Format<JsonObject> = {
  allowed: "an object",
  read: (value) => (isObject(value) ? (value as JsonObject) : undefined),
};

export const links: Format<Record<string, string[]>> = {
  allowed: "an object of names and lists of ids",
  read(value) {
    if (!isObject(value)) return undefined;
    const entries = Object.entries(value).map(([name, ids]) => [name, listOf(sender, "ids").read(ids, false)] as const);
    return entries.every(([, ids]) => ids) ? (Object.fromEntries(entries) as Record<string, string[]>) : undefined;
  },
};

export const headers: Format<Record<string, string>> = {
  allowed: "an object of header names and ASCII values",
  read(written, fromEnv) {
    const pairOf = (pair: string): string[] => pair.split(/=(.*)/s).map((each) => each.trim());
    const value: unknown = fromEnv ? Object.fromEntries(String(written).split(",").map(pairOf)) : written;
    if (!isObject(value)) return undefined;
    const entries = Object.entries(value).map(([name, given]) => [name.toLowerCase(), asText(given) ?? "\n"] as const);
    return entries.every(([name, given]) => /^[\w-]+$/.test(name) && /^[ -~]*$/.test(given))
      ? Object.fromEntries(entries)
      : undefined;
  },
};

/** Arguments of a program, where an empty one or a space at an end means something. */
export const verbatim: Format<string[]> = {
  allowed: "a list of texts",
  read(value) {
    const items: unknown[] = [value].flat();
    return items.some((item) => typeof item === "object") ? undefined : items.map(String);
  },
};

export const variables: Format<Record<string, string>> = {
  allowed: "an object of variable names and values",
  read(value) {
    if (!isObject(value) || Object.values(value).some((given) => typeof given === "object")) return undefined;
    return Object.fromEntries(Object.entries(value).map(([name, given]) => [name, String(given)]));
  },
};
