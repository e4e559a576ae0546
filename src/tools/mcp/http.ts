import { type FetchLike, type JSONRPCMessage, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Agent, fetch } from "undici";
import type { Endpoint } from "./target.ts";

/** Node's own fetch gives up on a silent server after this long, whatever a call is allowed. */
const IDLE_MS = 300_000;

type SendOptions = Parameters<StreamableHTTPClientTransport["send"]>[1];

export class EndpointTransport extends StreamableHTTPClientTransport {
  readonly #unanswered = new Map<unknown, () => void>();

  constructor({ url, headers }: Endpoint, callMs: number) {
    const idle = Math.ceil(Math.max(IDLE_MS, 2 * callMs));
    const dispatcher = new Agent({ headersTimeout: idle, bodyTimeout: idle });
    const send = (to: string | URL, init?: object) => fetch(to, { ...init, dispatcher });
    super(url, { requestInit: { headers }, fetch: send as FetchLike });
  }

  override async start(): Promise<void> {
    const deliver = this.onmessage;
    this.onmessage = (message) => {
      if (!("method" in message)) this.#unanswered.get(message.id)?.();
      deliver?.(message);
    };
    await super.start();
  }

  /** Rejects if the reply's stream ends with no reply in it. Left alone, the client would wait out the whole timeout. */
  override send(message: JSONRPCMessage, options?: SendOptions): Promise<void> {
    if (!("method" in message && "id" in message)) return super.send(message, options);
    return new Promise<void>((resolve, reject) => {
      this.#unanswered.set(message.id, resolve);
      const onRequestStreamEnd = (): void => reject(new Error("The connection broke before the reply."));
      super.send(message, { ...options, onRequestStreamEnd }).catch(reject);
    }).finally(() => this.#unanswered.delete(message.id));
  }
}
