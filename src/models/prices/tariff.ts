import type { Model } from "../../run/model.ts";
import type { Endpoint } from "../catalogue.ts";
import { providerNamed } from "../providers.ts";
import { listedTariff, vendorAt } from "./list.ts";
import { costOf, ratesAt, type Tariff } from "./rates.ts";

/** What Anthropic and OpenAI ask for writing to the cache, as a multiple of the input price. */
const CACHE_WRITE_FACTOR = 1.25;

const OPEN_WEIGHTS = /gpt-oss|gemma/i;

/** Ollama's and LM Studio's. Both serve a model under any name, and suggest a vendor's for tools that insist on one. */
const LOCAL_PORTS = ["11434", "1234"];

/** Whose list applies. The address says more than the provider's name, which may stand for no more than a protocol. */
function vendorOf({ base, ref }: Endpoint): string | undefined {
  const { origin, pathname, port } = new URL(base);
  // A coding plan is paid by the month.
  if (pathname.includes("/coding/")) return undefined;
  const mayRunThere = OPEN_WEIGHTS.test(ref.id) || LOCAL_PORTS.includes(port);
  return vendorAt(origin + pathname) ?? (mayRunThere ? undefined : providerNamed(ref.provider)?.relayedFrom);
}

/** Undefined if its price is unknown. Contacts nothing. */
export function tariffOf(endpoint: Endpoint): Tariff | undefined {
  const { input, output, cached_input, cache_write } = endpoint.price ?? {};
  if (input !== undefined && output !== undefined) {
    const cacheWrite = cache_write ?? input * CACHE_WRITE_FACTOR;
    return [{ rates: { input, output, cachedInput: cached_input, cacheWrite } }];
  }
  const vendor = vendorOf(endpoint);
  const tariff = vendor ? listedTariff(vendor, endpoint.ref.id) : undefined;
  return tariff?.some(({ rates }) => rates) ? tariff : undefined;
}

/** Puts a cost on each attempt whose tokens the provider has counted, failed ones too. */
export function priced(model: Model, tariff: Tariff | undefined): Model {
  if (!tariff) return model;
  return {
    ref: model.ref,
    async complete(request, call) {
      const rates = ratesAt(tariff, new Date());
      const attempt = await model.complete(request, call);
      return rates && attempt.usage ? { ...attempt, costUsd: costOf(attempt.usage, rates) } : attempt;
    },
  };
}
