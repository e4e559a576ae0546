import { isObject, type JsonObject } from "../../run/messages.ts";
import type { ModelCall } from "../../run/model.ts";
import { parsedJson } from "../../text/json.ts";
import type { Connection } from "../connection.ts";
import { Exchange } from "../exchange.ts";
import { ModelError, streamedError } from "../failures.ts";
import type { Protocol, StreamEvent } from "./protocol.ts";

function errorIn(event: StreamEvent): unknown {
  if (event.type === "response.failed")
    return isObject(event.response) && event.response.error ? event.response : event;
  return event.error || event.type === "error" ? event : undefined;
}

/**
 * Stands in for `fetch` under the SDK, for one request. The bytes go through an Exchange, and the SDK sees only the
 * good events of a stream: it would wrap a failure in errors of its own, and take a cut stream for a whole one.
 */
export class Relay {
  readonly exchange = new Exchange();
  readonly #stop = new AbortController();
  #running?: Promise<void>;
  #known = false;
  #whole = false;

  constructor(
    private readonly connection: Connection,
    private readonly protocol: Protocol,
    private readonly url: URL,
    private readonly call: ModelCall,
    private readonly fields: JsonObject,
  ) {}

  readonly fetch: typeof fetch = async (_, init) => {
    // Gemini's SDK would go on with a long reply in a second request, which the record has no place for.
    if (this.#running) return new Response("");
    const { readable, writable } = new TransformStream<Uint8Array, Uint8Array>();
    const writer = writable.getWriter();
    // Writing fails only once the SDK has given up, which it reports itself.
    const ignore = (): void => {};
    const pass = (event: StreamEvent): void =>
      void writer.write(Buffer.from(`data: ${JSON.stringify(event)}\n\n`)).catch(ignore);
    this.#running = this.#run(String(init?.body), new Headers(init?.headers).get("anthropic-beta"), pass);
    void this.#running.catch(ignore).then(() => writer.close().catch(ignore));
    return new Response(readable);
  };

  /** Call it once the SDK is done. Throws what went wrong on the wire, unless a whole reply came. */
  async finished(): Promise<void> {
    await this.#running;
    if (!this.#known) throw this.#foreign("The response");
    if (!this.#whole) throw new ModelError({ kind: "network" }, "The stream ended mid-reply.");
  }

  /** For when the SDK has thrown. A fault on the wire comes first, since it may be the cause. */
  async abandon(): Promise<never> {
    const sent = this.#running !== undefined;
    this.#stop.abort();
    await this.#running?.catch((error: unknown) => {
      if (error !== this.#stop.signal.reason) throw error;
    });
    this.call.signal.throwIfAborted();
    if (sent) throw this.#foreign("Part of the response");
    throw new ModelError({ kind: "rejected" }, `The request cannot be put in the form of ${this.protocol.title}.`);
  }

  #foreign(what: string): ModelError {
    return new ModelError({ kind: "server" }, `${what} is not a stream of ${this.protocol.title}. Check api_base.`);
  }

  /** The history goes last, so that the store can share what comes before it with the next request. */
  #bodyFrom(drafted: string): string {
    const { historyField } = this.protocol;
    const { [historyField]: history, ...settings }: JsonObject = JSON.parse(drafted);
    const { extraBody } = this.connection;
    // All of Gemini's settings sit under this one key.
    const [ours, theirs] = [settings.generationConfig, extraBody.generationConfig];
    const joined = isObject(ours) && isObject(theirs) && { generationConfig: { ...ours, ...theirs } };
    const { [historyField]: last = history, ...rest }: JsonObject = {
      ...settings,
      ...this.fields,
      ...extraBody,
      ...joined,
    };
    return JSON.stringify({ ...rest, [historyField]: last });
  }

  async #run(drafted: string, betas: string | null, pass: (event: StreamEvent) => void): Promise<void> {
    const body = this.#bodyFrom(drafted);
    const envelope = {
      url: this.url,
      headers: { ...this.connection.headers, ...(betas && { "anthropic-beta": betas }) },
    };
    await this.call.sending(body, envelope);
    const onData = (data: string): boolean => {
      for (const event of [parsedJson(data)].flat().filter(isObject)) {
        const error = errorIn(event);
        if (error) throw streamedError(error);
        if (!this.protocol.knows(event)) continue;
        this.#known = true;
        this.#whole ||= this.protocol.endsWith(event);
        pass(event);
      }
      return this.#whole;
    };
    await this.exchange.run({
      ...this.connection,
      ...envelope,
      body,
      signal: AbortSignal.any([this.call.signal, this.#stop.signal]),
      onData,
    });
  }
}
