import { Tokenizer, type Tokens } from "marked";

/**
 * A mark that finds no partner has searched the rest of its paragraph, so many of them take quadratic time, during which
 * no chat is served. Past this many characters searched in vain, the remaining marks are text.
 */
const SEARCH_BUDGET = 2_000_000;

const CJK = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}]/u;

/** As in `2*3*4`, `x**2`, `snake_case`, `__init__` and file globs. Once one mark of a run is text, so is the next. */
function isPartOfWord(src: string, before: string): boolean {
  return (
    (/[A-Za-z\d*]/.test(before) && /^(_|\*{1,2}[A-Za-z\d/])/.test(src)) ||
    /^(__?[a-z][a-z_]{0,30}__|\*\*\/|\*\.\w)/.test(src)
  );
}

/** Markdown as models write it in a chat. Where the standard reading would drop or change their words, they stay text. */
export class ChatTokenizer extends Tokenizer {
  #budget = SEARCH_BUDGET;

  /** `[1]: https://…` and `[ERROR]: timeout` are meant to be read, and a link definition shows nothing. */
  override def(): undefined {
    return undefined;
  }

  /** A single `~` means "about" or a range far more often than a strike. */
  override del(src: string, masked: string, before?: string): Tokens.Del | undefined {
    return src.startsWith("~~") ? this.#searching(src, () => super.del(src, masked, before)) : undefined;
  }

  override emStrong(src: string, masked: string, before = ""): Tokens.Em | Tokens.Strong | undefined {
    if (!/^[*_]\S/.test(src) || isPartOfWord(src, before)) return undefined;
    return this.#cjkStrong(src) ?? this.#searching(src, () => super.emStrong(src, masked, before));
  }

  /** The standard wants a space after `**注意：**`, and these scripts write none. */
  #cjkStrong(src: string): Tokens.Strong | undefined {
    const [raw, text] = /^\*\*(?![\s*])([^*`\n]{1,200})(?<!\s)\*\*(?!\*)/.exec(src) ?? [];
    return raw && text && CJK.test(text)
      ? { type: "strong", raw, text, tokens: this.lexer.inlineTokens(text) }
      : undefined;
  }

  #searching<Found>(src: string, search: () => Found | undefined): Found | undefined {
    const found = this.#budget > 0 ? search() : undefined;
    if (!found) this.#budget -= src.length;
    return found;
  }
}
