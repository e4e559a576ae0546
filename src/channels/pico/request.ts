import { hash, randomUUID, timingSafeEqual } from "node:crypto";
import type { IncomingMessage } from "node:http";
import type { ChannelConfig } from "../../config/channels.ts";

type Settings = ChannelConfig<"pico">["settings"];

const SESSION_ID = /^[\w.:-]{1,128}$/;

export function pathOf({ url = "" }: IncomingMessage): string {
  return url.replace(/\?.*/s, "");
}

function queryOf({ url = "" }: IncomingMessage): URLSearchParams {
  return new URLSearchParams(url.replace(/^[^?]*/, ""));
}

/** Digests are of one length, so the time taken tells nothing of the token, not even its length. */
function same(given: string, wanted: string): boolean {
  return timingSafeEqual(hash("sha256", given, "buffer"), hash("sha256", wanted, "buffer"));
}

/** The subprotocol that holds the token. It is a browser's way to send one, as it can set no header on a WebSocket. */
export function tokenProtocol({ headers }: IncomingMessage, token: string): string | undefined {
  const offered = headers["sec-websocket-protocol"]?.split(",") ?? [];
  return offered.map((protocol) => protocol.trim()).find((protocol) => same(protocol, `token.${token}`));
}

export function hasToken(request: IncomingMessage, { token, allow_token_query }: Settings): boolean {
  if (!token) return false;
  const [, bearer = ""] = /^Bearer +(.*)/i.exec(request.headers.authorization ?? "") ?? [];
  return (
    same(bearer, token) ||
    tokenProtocol(request, token) !== undefined ||
    (allow_token_query && same(queryOf(request).get("token") ?? "", token))
  );
}

/** Only a browser sends an Origin. Our own may be https, behind a proxy. */
export function hasAllowedOrigin({ headers: { origin, host } }: IncomingMessage, { allow_origins }: Settings): boolean {
  if (origin === undefined || allow_origins.includes("*")) return true;
  const own = host ? [`http://${host}`, `https://${host}`] : [];
  return [...own, ...allow_origins].some((allowed) => allowed.toLowerCase() === origin.toLowerCase());
}

/** A new one if the request names none, and undefined if it names one that is not allowed. */
export function sessionOf(request: IncomingMessage): string | undefined {
  const session = queryOf(request).get("session_id") || randomUUID();
  return SESSION_ID.test(session) ? session : undefined;
}
