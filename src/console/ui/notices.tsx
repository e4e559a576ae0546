import type { ComponentChildren, JSX } from "preact";
import { messageOf } from "../../text/errors.ts";

export function Problem({ error, retry }: { error: unknown; retry?(): void }): JSX.Element | null {
  if (!error) return null;
  return (
    <div role="alert" class="notice bad row">
      <span class="grow">{messageOf(error)}</span>
      {retry && (
        <button type="button" onClick={retry}>
          Try again
        </button>
      )}
    </div>
  );
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }): JSX.Element {
  return (
    <div class="empty">
      <h2>{title}</h2>
      <div class="muted">{children}</div>
    </div>
  );
}

export function Loading(): JSX.Element {
  return <p class="loading muted">Loading…</p>;
}

export function Offline({ lost }: { lost: boolean }): JSX.Element | null {
  if (!lost) return null;
  return (
    <p role="status" class="offline notice warn">
      The gateway is out of reach. Trying again…
    </p>
  );
}

/** In the place of something that has not loaded. */
export function Pending({ error, retry }: { error: unknown; retry?(): void }): JSX.Element {
  return error ? <Problem error={error} retry={retry} /> : <Loading />;
}
