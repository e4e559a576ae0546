import type { Endpoint } from "../channels/channel.ts";
import type { ChannelStatus } from "../channels/link.ts";
import { type Listening, listenOn } from "./listen.ts";
import { type Answer, routedServer } from "./routes.ts";

/** In PicoClaw's form, such as `1m3.2s`. */
function uptime(): string {
  const tenths = Math.round(process.uptime() * 10);
  const [hours, minutes] = [Math.floor(tenths / 36_000), Math.floor(tenths / 600) % 60];
  return `${hours ? `${hours}h` : ""}${hours || minutes ? `${minutes}m` : ""}${(tenths % 600) / 10}s`;
}

function answer(path: string, channels: Record<string, ChannelStatus>): Answer {
  if (path === "/health") return [200, { status: "ok", uptime: uptime(), pid: process.pid, channels }];
  if (path !== "/ready") return [404, { error: "not found" }];
  const ready = Object.values(channels).every(({ state }) => state === "up");
  return [ready ? 200 : 503, { status: ready ? "ready" : "not ready", uptime: uptime(), channels }];
}

/** Serves `/health`, `/ready` and the channels' endpoints. */
export function serveHealth(
  host: string,
  port: number,
  channels: () => Record<string, ChannelStatus>,
  endpoints: readonly Endpoint[] = [],
): Promise<Listening> {
  return listenOn(host, port, () => routedServer(endpoints, (path) => answer(path, channels())));
}
