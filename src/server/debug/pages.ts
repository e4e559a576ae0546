import { readFile } from "node:fs/promises";
import { extname } from "node:path";
import { gunzipSync } from "node:zlib";
import type { MiddlewareHandler } from "hono";

/** Beside the bundle's chunks. The build leaves each file there gzipped. */
const FOLDER = new URL("console/", import.meta.url);

const PAGE = /^\/((traces|playground|lab|settings)(\/.*)?)?$/;
const ASSET = /^\/console\/([\w-]+\.(?:js|css|svg))$/;

const TYPES: Readonly<Record<string, string>> = {
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".css": "text/css; charset=utf-8",
  ".svg": "image/svg+xml",
};

/**
 * The page holds a token that can run commands, and shows what strangers and models wrote. So nothing inline runs, no
 * string can become markup, and no request leaves for another site.
 */
const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self' blob: data:",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join("; ");

/** The console's files. They hold no data, so they need no token. */
export const servePages: MiddlewareHandler = async (context, next) => {
  const { path } = context.req;
  const asset = ASSET.exec(path)?.[1];
  const name = asset ?? (PAGE.test(path) && "index.html");
  const zipped = name && (await readFile(new URL(`${name}.gz`, FOLDER)).catch(() => undefined));
  if (!zipped) return next();
  const takesGzip = /\bgzip\b/.test(context.req.header("accept-encoding") ?? "");
  // An asset's name holds the hash of its content.
  if (asset) context.header("cache-control", "max-age=31536000, immutable");
  return context.body(new Uint8Array(takesGzip ? zipped : gunzipSync(zipped)), 200, {
    "content-type": TYPES[extname(name)] ?? "",
    ...(takesGzip && { "content-encoding": "gzip" }),
    vary: "accept-encoding",
    "content-security-policy": POLICY,
    "cross-origin-opener-policy": "same-origin",
    "referrer-policy": "same-origin",
  });
};
