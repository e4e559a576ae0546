import { styleText } from "node:util";
import { escapeControls } from "../../text/controls.ts";
import { type Line, plainSpans, type RichText, runsOf, type Span } from "../../text/rich.ts";

/** Only our own styling may reach the terminal as escape codes. */
const inert = (text: string): string => text.split("\t").map(escapeControls).join("\t");

function styled(span: Span, colour: boolean): Span {
  const text = inert(span.text);
  const href = span.href && inert(span.href);
  if (!colour) return { href, text: span.code ? `\`${text}\`` : text };
  const styles = [
    span.bold && "bold",
    span.italic && "italic",
    span.strike && "strikethrough",
    span.code && "cyan",
  ] as const;
  return { href, text: styles.reduce((inner, style) => (style ? styleText(style, inner) : inner), text) };
}

/** Without colour, code keeps its Markdown marks. */
export function terminalLines(text: RichText, colour: boolean): string[] {
  const lineText = ({ spans, quoted }: Line): string =>
    (quoted ? "> " : "") + plainSpans(spans.map((span) => styled(span, colour)));
  return runsOf(text, "codeBlock").flatMap(([language, lines]) => {
    const shown = lines.map(lineText);
    if (language === undefined) return shown;
    return colour ? shown.map((line) => `   ${styleText("dim", line)}`) : [`\`\`\`${language}`, ...shown, "```"];
  });
}
