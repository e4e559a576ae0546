import { join } from "node:path";
import { expect } from "vitest";
import { clientOf } from "./debug.ts";
import { eventually } from "./http.ts";

/** A new conversation. Its `ask` resolves with the exchange, once that is answered. */
export async function conversationOn(site, mode, settings) {
  const client = clientOf(site);
  const api = client.playground;
  const { id } = (await api.create(mode, { settings })).conversation;
  const answered = (exchangeId) =>
    eventually(async () => {
      const { exchange } = await api.getExchange(id, exchangeId);
      expect(exchange.replies.filter(({ status }) => /queued|running|waiting/.test(status))).toEqual([]);
      return exchange;
    });
  const ask = async (text, more) => answered((await api.ask(id, { text, ...more })).exchange.id);
  /** Waits until exactly one request is open. */
  const request = () =>
    eventually(async () => {
      const { requests } = await api.getRequests(id);
      expect(requests).toHaveLength(1);
      return requests[0];
    });
  const folder = join(site.home, "playground", id);
  return { id, folder, request, client, api, ask, answered, exchanges: async () => (await api.get(id)).exchanges };
}
