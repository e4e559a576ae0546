import type { Model } from "../../run/model.ts";
import type { Endpoint } from "../catalogue.ts";
import { Exchange } from "../exchange.ts";
import { ModelError } from "../failures.ts";
import { ReplyReader } from "./reply.ts";
import { requestBody } from "./request.ts";

export function chatCompletionsModel(endpoint: Endpoint): Model {
  const { ref, base, headers, timeoutMs } = endpoint;
  const url = new URL(base);
  url.pathname = `${url.pathname.replace(/\/$/, "")}/chat/completions`;
  return {
    ref,
    async complete(request, { signal, sending, writing }) {
      const body = requestBody(endpoint, request);
      await sending(body);
      const exchange = new Exchange();
      const reader = new ReplyReader();
      const onData = (data: string): boolean => {
        const done = reader.read(data);
        writing?.(reader.textSoFar);
        return done;
      };
      try {
        await exchange.run({ url, headers, body, timeoutMs, signal, onData });
        return { ok: true, ...reader.reply(ref.provider), response: exchange.received, usage: reader.usage };
      } catch (error) {
        if (!(error instanceof ModelError)) throw error;
        return {
          ok: false,
          failure: error.failure,
          error:
            error.failure.status === 404
              ? `${error.message}\n(Asked ${url.origin}${url.pathname} for ${ref.id}.)`
              : error.message,
          response: exchange.received,
          usage: reader.usage,
        };
      }
    },
  };
}
