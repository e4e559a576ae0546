import { createServer, type IncomingMessage, type Server, ServerResponse } from "node:http";
import type { Endpoint } from "../channels/channel.ts";

export type Answer = [status: number, body: object];

function respond(response: ServerResponse, [status, body]: Answer): void {
  const challenge = status === 401 && { "www-authenticate": "Bearer" };
  response.writeHead(status, { "content-type": "application/json", ...challenge }).end(JSON.stringify(body));
}

/** Node hands over the bare socket of a request that asks for an upgrade. This answers it as plain HTTP. */
function declineUpgrade(request: IncomingMessage): ServerResponse {
  const { socket } = request;
  const response = new ServerResponse(request);
  response.shouldKeepAlive = false;
  response.assignSocket(socket);
  socket.on("drain", () => response.emit("drain"));
  return response.on("finish", () => socket.destroySoon());
}

/** Gives a request to the first endpoint that has its path and admits it. `otherwise` answers for the other paths. */
export function routedServer(endpoints: readonly Endpoint[], otherwise: (path: string) => Answer): Server {
  const route = (request: IncomingMessage): Endpoint | Answer => {
    // Not `new URL`, which throws on some targets that the HTTP parser lets through.
    const [path = ""] = (request.url ?? "").split("?", 1);
    const owners = endpoints.filter(({ prefix }) => path.startsWith(prefix));
    if (owners.length === 0) return otherwise(path);
    return owners.find((owner) => owner.admits(request)) ?? [401, { error: "the token is missing or wrong" }];
  };
  const serve = (request: IncomingMessage, response: ServerResponse, target = route(request)): void =>
    Array.isArray(target) ? respond(response, target) : target.serve(request, response);

  return createServer(serve).on("upgrade", (request, socket, head) => {
    // Node has taken its own listener off, and without one a reset would end the process.
    socket.on("error", () => socket.destroy());
    const target = route(request);
    // Some HTTP clients offer an upgrade to h2c with every request, and expect an ordinary answer.
    if (Array.isArray(target) || request.headers.upgrade?.toLowerCase() !== "websocket")
      serve(request, declineUpgrade(request), target);
    else target.upgrade(request, socket, head);
  });
}
