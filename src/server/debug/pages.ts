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
  "frame-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
].join("; ");

/** For the page that holds a model's HTML, which inherits them. Anything inline runs, and nothing gets in or out. */
const VISUAL_HEADERS = {
  "content-security-policy": [
    "sandbox allow-scripts allow-forms",
    "default-src 'none'",
    "script-src 'unsafe-inline' 'unsafe-eval'",
    "style-src 'unsafe-inline'",
    "img-src data: blob:",
    "media-src data: blob:",
    "font-src data:",
    "frame-src 'none'",
    "base-uri about:",
    "form-action 'none'",
    "frame-ancestors 'self'",
    "require-trusted-types-for 'script'",
    "trusted-types default",
  ].join("; "),
  // Under the policy alone, Chromium still connects for WebRTC, for resource hints and for a navigation that it refuses.
  "connection-allowlist": "();webrtc=block",
};

/** The console's files. They hold no data, so they need no token. */
export const servePages: MiddlewareHandler = async (context, next) => {
  const { path } = context.req;
  const asset = ASSET.exec(path)?.[1];
  const visual = path === "/console/visual.html";
  const name = visual ? "visual.html" : (asset ?? (PAGE.test(path) && "index.html"));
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
    ...(visual && VISUAL_HEADERS),
  });
};
