import { parsedJson } from "../text/json.ts";
import type { Endpoint } from "./catalogue.ts";
import { type Connection, connectionTo, urlOf } from "./connection.ts";
import { Exchange } from "./exchange.ts";

/** Resolves with the response as JSON, or with undefined if it is something else. */
type Ask = (body: string | Uint8Array, signal: AbortSignal, headers?: Record<string, string>) => Promise<unknown>;

/** One of OpenAI's routes besides those for chats. Throws at once if the provider's protocol has no such thing. */
export function sideRoute(endpoint: Endpoint, path: string): Ask {
  const { ref, base, protocol } = endpoint;
  if (protocol === "anthropic" || protocol === "gemini")
    throw new Error(`The model "${ref.name}" uses ${ref.provider}, which has no ${path}.`);
  const url = urlOf(base, path);
  let connecting: Promise<Connection> | undefined;
  return async (body, signal, more) => {
    connecting ??= connectionTo(endpoint);
    const headers = { ...endpoint.headers, ...more };
    const exchange = new Exchange();
    await exchange.run({ ...(await connecting), url, headers, body, signal, onData: () => false });
    return parsedJson(exchange.received);
  };
}
