import type { Tool } from "../run/tool.ts";
import { firstCodePoints } from "../text/clip.ts";
import { messageOf } from "../text/errors.ts";
import { defineTool, integer, string } from "./define.ts";
import type { WebOptions } from "./web/download.ts";

const DEFAULT_CHARS = 50_000;
const MAX_CHARS = 200_000;
const TIMEOUT_SECONDS = 60;

export function webFetchTool(options: WebOptions): Tool {
  return defineTool({
    name: "web_fetch",
    description: "Fetch a public web page and return its text.",
    reach: "network",
    repeatable: true,
    brings: "web",
    parameters: {
      url: string("An http or https URL."),
      maxChars: integer(100, `The most characters to return. The default is ${DEFAULT_CHARS}.`),
    },
    async run({ url, maxChars = DEFAULT_CHARS }, { signal, redact }) {
      if (!URL.canParse(url))
        return { outcome: "invalid", text: `${url} is not a URL. Give a whole one, starting with https://.` };
      // The HTTP client and the HTML parser are large, and many gateways never fetch anything.
      const { fetchPage } = await import("./web/page.ts");
      const deadline = AbortSignal.timeout(TIMEOUT_SECONDS * 1000);
      try {
        const { text: whole, ...page } = await fetchPage(new URL(url), options, AbortSignal.any([signal, deadline]));
        const safe = redact(whole);
        const text = firstCodePoints(safe, Math.min(maxChars, MAX_CHARS));
        const result = JSON.stringify({
          ...page,
          truncated: text.length < safe.length,
          length: [...text].length,
          text,
        });
        return page.status < 400 ? result : { outcome: "failed", text: result, reason: `HTTP ${page.status}` };
      } catch (error) {
        if (deadline.aborted) return { outcome: "timeout", text: `${url} did not answer within ${TIMEOUT_SECONDS} s.` };
        // fetch says only "fetch failed", and keeps the reason in the cause.
        throw error instanceof TypeError && error.cause
          ? new Error(`Could not fetch ${url}: ${messageOf(error.cause)}`)
          : error;
      }
    },
  });
}
