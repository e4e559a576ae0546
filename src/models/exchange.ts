import { addAbortListener } from "node:events";
import http, { type Agent, type IncomingMessage } from "node:http";
import https from "node:https";
import { createParser } from "eventsource-parser";
import { formatDuration } from "../text/duration.ts";
import { messageOf } from "../text/errors.ts";
import { ModelError, refusal } from "./failures.ts";

/** A stream spends about 250 bytes on each token, so this is room for 128,000 of them. */
const MAX_RESPONSE_LENGTH = 32 * 1024 * 1024;

/** How long a server may keep the connection open after it has said that it is done. */
const LINGER_MS = 1000;

export interface Post {
  url: URL;
  headers: Record<string, string>;
  body: string | Uint8Array;
  agent?: Agent;
  timeoutMs: number;
  signal: AbortSignal;
  /** Gets the data of each server-sent event, or a plain JSON body whole. Returns true once the reply is whole. */
  onData(data: string): boolean;
}

/** One POST to a model, on node:http: `fetch` costs more CPU and memory per call than the rest of a turn's step. */
export class Exchange {
  /** The response so far. It is kept whatever goes wrong. */
  received = "";

  /** Throws a ModelError, or the reason of an aborted signal. */
  async run({ url, headers, body, agent, timeoutMs, signal, onData }: Post): Promise<void> {
    signal.throwIfAborted();
    const request = (url.protocol === "https:" ? https : http).request(url, {
      method: "POST",
      headers: { "content-type": "application/json", ...headers },
      agent,
    });
    // A request that still waits for its proxy has no socket, and says nothing when it is destroyed.
    const stop = (): void => void request.destroy().emit("error", new Error("stopped"));
    const listening = addAbortListener(signal, stop);
    let timedOut = false;
    let done = false;
    const giveUp = (): void => {
      timedOut = true;
      stop();
    };
    let timer = setTimeout(giveUp, timeoutMs);
    // Only events put the timeout off. A provider that is stuck can send keep-alive comments for ever.
    const events = createParser({
      onEvent({ data }) {
        const whole = onData(data);
        if (done) return;
        done = whole;
        clearTimeout(timer);
        timer = setTimeout(giveUp, done ? LINGER_MS : timeoutMs);
      },
      // Some builds of llama.cpp report a failure in a field of their own.
      onError({ field, value }) {
        if (field === "error") onData(`{"error":${value}}`);
      },
    });
    try {
      const response = await new Promise<IncomingMessage>((resolve, reject) =>
        request.on("response", resolve).on("error", reject).end(body),
      );
      const status = response.statusCode ?? 0;
      const streamed = status === 200 && !response.headers["content-type"]?.includes("application/json");
      for await (const text of response.setEncoding("utf8")) {
        this.received += text;
        if (this.received.length > MAX_RESPONSE_LENGTH)
          throw new ModelError({ kind: "rejected" }, "The response is larger than 32 MiB.");
        if (streamed) events.feed(text);
      }
      if (status !== 200) throw refusal(status, response.headers, this.received);
      if (!streamed) onData(this.received);
    } catch (error) {
      signal.throwIfAborted();
      if (done) return;
      if (error instanceof ModelError) throw error;
      if (timedOut)
        throw new ModelError(
          { kind: "timeout" },
          `${url.host} sent nothing for ${formatDuration(timeoutMs)} (request_timeout).`,
        );
      throw new ModelError(
        { kind: "network" },
        `${url.host}: ${this.received ? "the connection broke mid-reply" : messageOf(error)}`,
      );
    } finally {
      clearTimeout(timer);
      listening[Symbol.dispose]();
    }
  }
}
