import { MAX_LINE_CHARS, MAX_RESULT_CHARS } from "../limits.ts";
import { METHODS } from "./protocol.ts";

/**
 * Runs inside QuickJS before the plugin. It is a convenience and no guard, since the plugin can change all that it
 * relies on. Text crosses as JSON, which keeps NUL characters and halves of surrogate pairs.
 */
export const PRELUDE = `(ask, print) => {
  const { parse, stringify } = JSON;
  const show = (value) => (typeof value === "string" ? value : value instanceof Error ? String(value) : (stringify(value) ?? ""));
  const log = (...values) => print(stringify(values.map(show).join(" ").slice(0, ${MAX_LINE_CHARS})));
  globalThis.console = { log, info: log, warn: log, error: log, debug: log };

  const host = {};
  for (const method of ${JSON.stringify(METHODS)}) {
    host[method] = (target, content) => {
      if (typeof target !== "string" || (method === "writeFile" && typeof content !== "string"))
        throw new TypeError("host." + method + " takes text");
      const reply = parse(ask(stringify({ method, target, content: method === "writeFile" ? content : "" })));
      if ("error" in reply) throw new Error(reply.error);
      return reply.value;
    };
  }

  return {
    // Longer than what is kept, so that the cut falls after secrets are masked.
    run: async (tool, args) => stringify(show(await tool(parse(args), host)).slice(0, ${MAX_RESULT_CHARS * 3})),
    explain(error) {
      if (!(error instanceof Error)) return stringify(show(error).slice(0, ${MAX_LINE_CHARS}));
      // A plain Error is the plugin's own word to the model. Any other is a mistake, whose place its author needs.
      const place = /plugin\\.js:\\d+/.exec(error.stack);
      const text = error.name === "Error" ? String(error.message) : error + (place ? " (" + place + ")" : "");
      return stringify(text.slice(0, ${MAX_LINE_CHARS}));
    },
  };
}`;
