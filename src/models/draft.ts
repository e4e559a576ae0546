import type { Draft, ModelRequest } from "../run/model.ts";
import type { Endpoint } from "./catalogue.ts";
import { modelAt } from "./protocols.ts";
import { providerNamed, variablesOf } from "./providers.ts";

/** Has the protocol's own adapter write the request, and stops it at the moment before it would leave. */
export async function draftFor(endpoint: Endpoint, request: ModelRequest): Promise<Draft> {
  const provider = providerNamed(endpoint.ref.provider);
  const keyVariable = provider ? variablesOf(provider).key : "API_KEY";
  let draft: Draft | undefined;
  const attempt = await modelAt({ ...endpoint, proxy: undefined })
    .complete(request, {
      signal: new AbortController().signal,
      async sending(body, envelope) {
        draft = envelope && { ...envelope, body, keyVariable };
        throw new Error("It is only a draft.");
      },
    })
    .catch((error: unknown) => {
      if (!draft) throw error;
    });
  if (!draft) throw new Error(attempt && !attempt.ok ? attempt.error : "The request could not be written.");
  return draft;
}
