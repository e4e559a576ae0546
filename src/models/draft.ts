import type { Draft, ModelRequest } from "../run/model.ts";
import type { Endpoint } from "./catalogue.ts";
import { modelAt } from "./protocols.ts";
import { providerNamed, variablesOf } from "./providers.ts";

/** What the vendor's usual variable holds is for the vendor's own service, never for a server that an entry names. */
function keyVariableOf({ ref, base }: Endpoint): string {
  const provider = providerNamed(ref.provider);
  const usual = provider && variablesOf(provider).key;
  const atVendor = provider?.base && new URL(provider.base).origin === new URL(base).origin;
  return usual && (atVendor || ref.credential === usual) ? usual : "MODEL_API_KEY";
}

/** Has the protocol's own adapter write the request, and stops it at the moment before it would leave. */
export async function draftFor(endpoint: Endpoint, request: ModelRequest): Promise<Draft> {
  const keys = { keyVariable: keyVariableOf(endpoint), customHeaders: endpoint.customHeaders };
  let draft: Draft | undefined;
  const attempt = await modelAt({ ...endpoint, proxy: undefined })
    .complete(request, {
      signal: new AbortController().signal,
      async sending(body, envelope) {
        draft = envelope && { ...envelope, body, ...keys };
        throw new Error("It is only a draft.");
      },
    })
    .catch((error: unknown) => {
      if (!draft) throw error;
    });
  if (!draft) throw new Error(attempt && !attempt.ok ? attempt.error : "The request could not be written.");
  return draft;
}
