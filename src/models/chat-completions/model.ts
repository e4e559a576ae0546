import type { Model } from "../../run/model.ts";
import { type Connection, failedAttempt, urlOf } from "../connection.ts";
import { Exchange } from "../exchange.ts";
import { ReplyReader } from "./reply.ts";
import { requestBody } from "./request.ts";

export function modelOver(connection: Connection): Model {
  const { ref, base, signer, headers } = connection;
  const url = urlOf(base, "/chat/completions");
  return {
    ref,
    async complete(request, { signal, sending, writing }) {
      const body = requestBody(connection, request);
      await sending(body, { url, headers });
      const exchange = new Exchange();
      const reader = new ReplyReader();
      let done = false;
      const onData = (data: string): boolean => {
        done ||= reader.read(data);
        writing?.(reader.textSoFar);
        return done;
      };
      try {
        await exchange.run({ ...connection, url, body, signal, onData });
        return { ok: true, ...reader.reply(signer), response: exchange.received, usage: reader.usage };
      } catch (error) {
        return failedAttempt(error, url, ref.id, exchange.received, reader.usage);
      }
    },
  };
}
