import type { Transport } from "./transport.ts";

export interface McpServer {
  name: string;
  state: "up" | "down" | "connecting" | "off";
  /** Why it is down or off. */
  reason?: string;
  /** How many it offers now. */
  tools: number;
}

/** A server that speaks Streamable HTTP. */
export interface NewMcpServer {
  name: string;
  url: string;
  /** Sent as a bearer. */
  token?: string;
  headers?: Record<string, string>;
}

const ALL = "/api/mcp/servers";

const at = (name: string): string => `${ALL}/${encodeURIComponent(name)}`;

/** The gateway's MCP servers. Each call answers with all of them, after a few seconds at most for a connection. */
export class McpApi {
  readonly #transport: Transport;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  list(): Promise<{ servers: McpServer[] }> {
    return this.#transport.json("servers", ALL);
  }

  /** Saves it in the configuration, and connects it. */
  add(server: NewMcpServer): Promise<{ servers: McpServer[] }> {
    return this.#transport.json("servers", ALL, { body: server });
  }

  reconnect(name: string): Promise<{ servers: McpServer[] }> {
    return this.#transport.json("servers", `${at(name)}/reconnect`, { body: {} });
  }

  remove(name: string): Promise<{ servers: McpServer[] }> {
    return this.#transport.json("servers", at(name), { method: "DELETE" });
  }
}
