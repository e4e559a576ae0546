import { type ComponentChildren, createContext, type JSX } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { DebugApi } from "../../client/api.ts";
import { OcdtError } from "../../client/transport.ts";
import type { GatewayInfo } from "../../client/types.ts";
import { messageOf } from "../../text/errors.ts";
import { useListener } from "../hooks/listener.ts";
import { useLoad } from "../hooks/load.ts";
import { useStored } from "../hooks/stored.ts";
import { Logo } from "../ui/icon.tsx";
import { useProvided } from "./provided.ts";

interface Session {
  api: DebugApi;
  info: GatewayInfo;
  /** Why this key may start nothing, if it may not. */
  readOnly?: string;
  /** Asks again whether the token holds, and what the gateway offers. */
  recheck(): void;
  signOut(): void;
}

const SessionContext = createContext<Session | undefined>(undefined);

export const useSession = (): Session => useProvided(SessionContext);

/** Out of the address, it is neither bookmarked nor passed on with a link. */
function takeToken(): string | undefined {
  const token = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token");
  if (token !== null) history.replaceState(null, "", location.pathname + location.search);
  return token ?? undefined;
}

function SignIn({ problem, onToken }: { problem?: string; onToken(token: string): void }): JSX.Element {
  const [token, setToken] = useState("");
  return (
    <main class="sign-in">
      <form
        class="card stack"
        onSubmit={(event) => {
          event.preventDefault();
          onToken(token.trim());
        }}
      >
        <h1>
          <Logo /> PicoClaw console
        </h1>
        <p class="muted">
          Run <code>picoclaw console</code> and open the link that it prints, or paste the token or a named key here.
        </p>
        <label class="field">
          Token
          <input
            type="password"
            required
            autocomplete="off"
            value={token}
            onInput={(event) => setToken(event.currentTarget.value)}
          />
        </label>
        {problem && (
          <p role="alert" class="notice bad">
            {problem}
          </p>
        )}
        <button type="submit" class="primary">
          Open the console
        </button>
      </form>
    </main>
  );
}

/** Shows its children once the gateway has taken the token. */
export function SessionGate({ children }: { children: ComponentChildren }): JSX.Element | null {
  const [saved, save] = useStored("token", "");
  const [given, setGiven] = useState(takeToken);
  const token = given ?? saved;
  useListener(window, "hashchange", () => setGiven(takeToken() ?? given));
  const api = useMemo(() => new DebugApi(location.origin, () => token), [token]);
  const { value, error, reload } = useLoad(async () => (token ? (await api.getInfo()).info : undefined), [api]);
  // Another tab may have changed the models.
  useListener(window, "focus", reload);
  // Only once it has worked, or a link with an old token would sign the person out.
  useLayoutEffect(() => {
    if (!value || !given) return;
    save(given);
    setGiven(undefined);
  }, [value, given]);

  const session = useMemo((): Session | undefined => {
    const readOnly = value?.scope === "read" ? "This key has the scope read, and this needs run." : undefined;
    return value && { api, info: value, readOnly, recheck: reload, signOut: () => save("") };
  }, [api, JSON.stringify(value)]);
  const refused = error instanceof OcdtError && error.status === 401;
  if (session && !refused) return <SessionContext.Provider value={session}>{children}</SessionContext.Provider>;
  if (token && !error) return null;
  const problem = refused ? "The gateway does not take this token." : error ? messageOf(error) : undefined;
  return <SignIn problem={problem} onToken={(typed) => (typed === token ? reload() : setGiven(typed))} />;
}
