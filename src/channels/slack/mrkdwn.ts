import { plainSpans } from "../../text/rich.ts";

/** A mention, a channel, a keyword or a link, each with an optional label. */
const SEQUENCE = /<([@#!]|(?=[a-z][a-z\d+.-]*:))([^<>|]*)(?:\|([^<>]*))?>/gi;

export function escaped(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

function spelled(_sequence: string, sign: string, target: string, label: string | undefined): string {
  if (sign === "!") return label && target.includes("^") ? label : `@${target}`;
  if (sign) return sign + (label || target);
  // Slack makes `<http://example.com|example.com>` of a bare name, and this gives the name back.
  return plainSpans([{ text: label || target, href: target }]);
}

/** A message's text as its writer typed it. */
export function typed(mrkdwn: string): string {
  return mrkdwn.replace(SEQUENCE, spelled).replaceAll("&lt;", "<").replaceAll("&gt;", ">").replaceAll("&amp;", "&");
}
