import type { LanguageModelV3CallOptions } from "@ai-sdk/provider";
import type { Model, ModelRequest } from "../../run/model.ts";
import { type Connection, failedAttempt, urlOf } from "../connection.ts";
import { promptOf } from "./prompt.ts";
import type { Protocol } from "./protocol.ts";
import { Relay } from "./relay.ts";
import { ReplyBuilder } from "./reply.ts";

function callOf(request: ModelRequest, connection: Connection, protocol: Protocol): LanguageModelV3CallOptions {
  return {
    prompt: promptOf(request, connection, protocol),
    maxOutputTokens: request.maxTokens,
    temperature: request.temperature,
    tools: request.tools.map(({ parameters, ...tool }) => ({ type: "function", ...tool, inputSchema: parameters })),
  };
}

/** A model behind one of the AI SDK's provider packages. The SDK writes the request and reads the events, no more. */
export function sdkModel(connection: Connection, protocol: Protocol): Model {
  const { ref, base, headers } = connection;
  const [path = "", query] = protocol.path.split("?");
  const url = urlOf(base, path);
  url.search = [url.search, query].filter(Boolean).join("&");
  return {
    ref,
    async complete(request, call) {
      const { fields = {}, ...options } = protocol.adapt(callOf(request, connection, protocol), request);
      const relay = new Relay(connection, protocol, url, call, fields);
      const builder = new ReplyBuilder(connection, protocol);
      const read = async (): Promise<void> => {
        const model = protocol.create({
          apiKey: "unused",
          baseURL: "http://unused.invalid",
          headers,
          fetch: relay.fetch,
        });
        for await (const piece of (await model.doStream(options)).stream) {
          builder.add(piece);
          if (piece.type === "text-delta") call.writing?.(builder.textSoFar);
        }
      };
      try {
        await read().then(
          () => relay.finished(),
          () => relay.abandon(),
        );
        return { ok: true, ...builder.reply(), response: relay.exchange.received, usage: builder.usage };
      } catch (error) {
        return failedAttempt(error, url, ref.id, relay.exchange.received, builder.usage);
      }
    },
  };
}
