/** Whether an error's code shows that no connection was made, so that nothing can have been delivered. */
export function neverConnected(code: string): boolean {
  return /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|ENETUNREACH|EHOSTUNREACH|UND_ERR_CONNECT_TIMEOUT)$|CERT/.test(code);
}

/** A download's bytes, with a break in the middle reported as the platform's adapter words it. */
export async function* guarded(
  body: AsyncIterable<Uint8Array> | null,
  failure: (error: unknown) => Error,
): AsyncIterable<Uint8Array> {
  try {
    yield* body ?? [];
  } catch (error) {
    throw failure(error);
  }
}
