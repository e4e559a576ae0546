import { createParser } from "eventsource-parser";
import { messageOf } from "../text/errors.ts";
import { parsedJson } from "../text/json.ts";

export class OcdtError extends Error {
  override readonly name = "OcdtError";

  constructor(
    message: string,
    /** The HTTP status. Absent if the service was not reached. */
    readonly status?: number,
  ) {
    super(message);
  }
}

export function query(values: Record<string, string | number | undefined>): URLSearchParams {
  return new URLSearchParams(
    Object.entries(values).flatMap(([key, value]): [string, string][] =>
      value === undefined ? [] : [[key, String(value)]],
    ),
  );
}

interface Options {
  /** POST if there is a body, and else GET. */
  method?: "PATCH" | "DELETE";
  /** A `Blob` goes as it is, and anything else as JSON. */
  body?: object;
  signal?: AbortSignal;
}

/** Requests to the debug service. It needs only `fetch`, so it serves in a browser too. */
export class Transport {
  readonly #token: () => string | undefined;

  constructor(
    private readonly url: string,
    token: () => string | undefined,
  ) {
    this.#token = token;
  }

  /** Resolves once it is listening. */
  async events<Event>(path: string, signal?: AbortSignal): Promise<AsyncIterable<Event>> {
    const { body } = await this.request(path, { signal });
    // Not every browser can iterate a stream.
    const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
    return (async function* () {
      const arrived: Event[] = [];
      const parser = createParser({ onEvent: ({ data }) => arrived.push(JSON.parse(data)) });
      try {
        for (let piece = await reader?.read(); piece && !piece.done; piece = await reader?.read()) {
          parser.feed(piece.value);
          yield* arrived.splice(0);
        }
      } catch {
        // A gateway that stops cuts the connection, and that is the stream's end.
        signal?.throwIfAborted();
      } finally {
        reader?.cancel().catch(() => {});
      }
    })();
  }

  /** `key` is one that the answer must have, which tells the service from another program on its port. */
  async json<Answer>(key: keyof Answer, path: string, options?: Options): Promise<Answer> {
    const response = await this.request(path, options);
    const answer = parsedJson(await response.text());
    if (!(key in Object(answer))) throw new OcdtError(`${this.url} is not the debug service.`, response.status);
    return answer as Answer;
  }

  async request(path: string, { method, body, signal }: Options = {}): Promise<Response> {
    const token = path.startsWith("/api") ? this.#token() : undefined;
    // Checked here, because the error of `fetch` would quote it.
    if (token && !/^[!-~]+$/.test(token)) throw new OcdtError("The token must be ASCII text without spaces.");
    const response = await fetch(this.url + path, {
      method: method ?? (body ? "POST" : "GET"),
      headers: {
        ...(token && { authorization: `Bearer ${token}` }),
        ...(body && !(body instanceof Blob) && { "content-type": "application/json" }),
      },
      body: body instanceof Blob ? body : body && JSON.stringify(body),
      signal,
    }).catch((error: Error) => {
      signal?.throwIfAborted();
      throw new OcdtError(`Cannot connect to the debug service at ${this.url}: ${messageOf(error.cause ?? error)}.`);
    });
    if (response.ok) return response;
    const { error } = (parsedJson(await response.text()) ?? {}) as { error?: { message?: string } };
    // Another program's 404 must not pass for "no such run".
    if (!error?.message) throw new OcdtError(`${this.url} answered ${response.status}. Is it the debug service?`);
    throw new OcdtError(error.message, response.status);
  }
}
