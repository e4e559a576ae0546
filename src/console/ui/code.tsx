import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { counted } from "../../text/amounts.ts";
import { firstCodePoints } from "../../text/clip.ts";
import { parsedJson } from "../../text/json.ts";
import { CopyButton } from "./buttons.tsx";

/** A request with pictures has megabytes, and laying those out would freeze the page. */
const SHOWN_AT_FIRST = 30_000;

const TOKEN = /("[^"\\]*(?:\\.[^"\\]*)*")|([{[]\s*[}\]])|([{}[\],:])|\s+/g;

/** Adds line breaks and changes nothing else: parsing and writing it again would round long ids and drop repeated keys. */
export function indented(text: string): string {
  if (parsedJson(text) === undefined) return text;
  let depth = 0;
  const line = (): string => `\n${"  ".repeat(Math.min(depth, 40))}`;
  return text.replace(TOKEN, (_, string?: string, empty?: string, mark = "") => {
    if (string || empty) return string ?? empty ?? "";
    if (mark === "{" || mark === "[") depth++;
    if (mark === "}" || mark === "]") depth--;
    return mark === ":" ? ": " : /[{[,]/.test(mark) ? mark + line() : mark && line() + mark;
  });
}

function coloured(json: string): (string | JSX.Element)[] {
  return json.split(/("[^"\\]*(?:\\.[^"\\]*)*"?:?)/).map((piece, index) => {
    const kind = piece.endsWith(":") ? "key" : "string";
    return index % 2 ? <span class={kind}>{piece}</span> : piece;
  });
}

interface Props {
  text: string;
  label: string;
  /** Indents it, if it is JSON. What is copied stays as it was. */
  json?: boolean;
}

export function Code({ text, label, json }: Props): JSX.Element {
  const [whole, setWhole] = useState(false);
  const { content, left } = useMemo(() => {
    const laidOut = json ? indented(text) : text;
    const shown = whole ? laidOut : firstCodePoints(laidOut, SHOWN_AT_FIRST);
    return { content: laidOut !== text && !whole ? coloured(shown) : shown, left: laidOut.length - shown.length };
  }, [text, json, whole]);
  return (
    <figure class="code" aria-label={label}>
      <pre>{text ? content : <span class="muted">(empty)</span>}</pre>
      <CopyButton text={text} />
      {left > 0 && (
        <button type="button" class="link" onClick={() => setWhole(true)}>
          Show {counted(left, "more character")}
        </button>
      )}
    </figure>
  );
}

export function Json({ value, label }: { value: unknown; label: string }): JSX.Element {
  return <Code json text={JSON.stringify(value)} label={label} />;
}
