import type { IncomingMessage, ServerResponse } from "node:http";
import { WebSocketServer } from "ws";
import type { ChannelConfig } from "../../config/channels.ts";
import type { Endpoint } from "../channel.ts";
import { MAX_IMAGE_BYTES } from "../inline-images.ts";
import type { Link } from "../link.ts";
import { Connection } from "./connection.ts";
import type { Downloads } from "./downloads.ts";
import { chatOf, hear } from "./inbound.ts";
import { hasAllowedOrigin, hasToken, pathOf, sessionOf, tokenProtocol } from "./request.ts";
import type { Sessions } from "./sessions.ts";

type Refusal = [status: number, error: string];

const SOCKET_PATH = "/pico/ws";
const MEDIA_PATH = /^\/pico\/media\/([0-9a-f]{32})$/;
/** The images in base64, and room for the rest. */
const MAX_FRAME_BYTES = MAX_IMAGE_BYTES * 1.4;
const JSON_TYPE = { "Content-Type": "application/json" };
const NOT_FOUND: Refusal = [404, "not found"];

export const mediaUrl = (id: string): string => `/pico/media/${id}`;

function refuse(response: ServerResponse, [status, error]: Refusal): void {
  response.writeHead(status, JSON_TYPE).end(JSON.stringify({ error }));
}

/** `link` gives undefined while the channel is not listening. */
export function picoEndpoint(
  { name, settings }: ChannelConfig<"pico">,
  sessions: Sessions,
  downloads: Downloads,
  link: () => Link | undefined,
): Endpoint {
  const key = `channel_list.${name}.settings`;

  const refusalOf = (request: IncomingMessage): Refusal | undefined => {
    if (!hasAllowedOrigin(request, settings)) return [403, `this origin is not in ${key}.allow_origins`];
    return link() ? undefined : [503, "the gateway is starting or stopping"];
  };
  const socketRefusalOf = (request: IncomingMessage): Refusal | undefined => {
    if (pathOf(request) !== SOCKET_PATH) return NOT_FOUND;
    if (!sessionOf(request)) return [400, "session_id may have up to 128 letters, digits, _ . : and -"];
    return sessions.connectionCount < settings.max_connections
      ? undefined
      : [503, `there are as many connections as ${key}.max_connections allows`];
  };
  const download = async (request: IncomingMessage, response: ServerResponse): Promise<Refusal | undefined> => {
    if (pathOf(request) === SOCKET_PATH) return [400, "this path takes only a WebSocket"];
    const [, id] = MEDIA_PATH.exec(pathOf(request)) ?? [];
    if (!id) return NOT_FOUND;
    if (request.method === "GET" || request.method === "HEAD")
      return (await downloads.serve(id, response)) ? undefined : NOT_FOUND;
    response.setHeader("allow", "GET, HEAD");
    return [405, "a file can only be read"];
  };

  const server = new WebSocketServer({
    noServer: true,
    clientTracking: false,
    maxPayload: MAX_FRAME_BYTES,
    handleProtocols: (_offered, request) => tokenProtocol(request, settings.token) ?? false,
    verifyClient({ req: request }, decide) {
      const [status, error] = refusalOf(request) ?? socketRefusalOf(request) ?? [];
      decide(!status, status, JSON.stringify({ error }), JSON_TYPE);
    },
  });

  return {
    prefix: "/pico/",
    admits: (request) => hasToken(request, settings),

    async serve(request, response) {
      try {
        const refusal = refusalOf(request) ?? (await download(request, response));
        if (refusal) refuse(response, refusal);
      } catch {
        if (response.headersSent) response.destroy();
        else refuse(response, [500, "the file cannot be read"]);
      }
    },

    upgrade(request, wire, head) {
      server.handleUpgrade(request, wire, head, (socket) => {
        // verifyClient has refused a request without one.
        const session = sessionOf(request) as string;
        const connection = new Connection(session, socket, wire, settings);
        socket.on("message", async (data) => {
          const reply = await hear(String(data), name, session, link());
          if (reply) connection.tell(reply);
        });
        sessions.add(connection);
        link()?.returned(chatOf(session));
      });
    },
  };
}
