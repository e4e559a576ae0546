import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { createServer, type RequestListener, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import type { ChannelStatus } from "../channels/link.ts";
import { codeOf, messageOf } from "../text/errors.ts";

export interface HealthServer {
  /** `host:port`. */
  address: string;
  close(): void;
}

/** In PicoClaw's form, such as `1m3.2s`. */
function uptime(): string {
  const tenths = Math.round(process.uptime() * 10);
  const [hours, minutes] = [Math.floor(tenths / 36_000), Math.floor(tenths / 600) % 60];
  return `${hours ? `${hours}h` : ""}${hours || minutes ? `${minutes}m` : ""}${(tenths % 600) / 10}s`;
}

function answer(path: string | undefined, channels: Record<string, ChannelStatus>): [status: number, body: object] {
  if (path === "/health") return [200, { status: "ok", uptime: uptime(), pid: process.pid, channels }];
  if (path !== "/ready") return [404, { error: "not found" }];
  const ready = Object.values(channels).every(({ state }) => state === "up");
  return [ready ? 200 : 503, { status: ready ? "ready" : "not ready", uptime: uptime(), channels }];
}

/** Listens on every address of the host: clients disagree on whether `localhost` is IPv4 or IPv6. */
export async function serveHealth(
  host: string,
  wantedPort: number,
  channels: () => Record<string, ChannelStatus>,
): Promise<HealthServer> {
  const respond: RequestListener = (request, response) => {
    const [status, body] = answer(request.url?.split("?", 1)[0], channels());
    response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
  };
  const servers: Server[] = [];
  let port = wantedPort;
  const address = (): string => `${host.includes(":") ? `[${host}]` : host}:${port}`;
  const close = (): void => {
    for (const server of servers) server.close().closeAllConnections();
  };
  try {
    for (const ip of new Set((await lookup(host, { all: true })).map((found) => found.address))) {
      const server = createServer(respond).listen(port, ip);
      const error = await once(server, "listening").then(
        () => undefined,
        (thrown: unknown) => thrown,
      );
      // A machine with IPv6 switched off still lists ::1 under localhost.
      if (codeOf(error) === "EADDRNOTAVAIL" || codeOf(error) === "EAFNOSUPPORT") continue;
      if (error) throw error;
      servers.push(server);
      port = (server.address() as AddressInfo).port;
    }
    if (servers.length === 0) throw new Error("that is not an address of this machine");
  } catch (error) {
    close();
    const cause = codeOf(error) === "EADDRINUSE" ? "the port is in use" : messageOf(error);
    throw new Error(`Cannot listen on ${address()}: ${cause}. Change gateway.host or gateway.port.`);
  }
  return { address: address(), close };
}
