import type { Config } from "../../config/schema.ts";
import type { WebOptions } from "./download.ts";

/** Whatever fetches a stranger's address does so under `web_fetch`'s rules. */
export function webOptionsOf({ tools: { web } }: Config, userAgent: string): WebOptions {
  return { whitelist: web.private_host_whitelist, proxy: web.proxy, maxBytes: web.fetch_limit_bytes, userAgent };
}
