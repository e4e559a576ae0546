import type { Sender } from "../link.ts";
import { ask } from "./api.ts";
import { SPARE_MS } from "./deadline.ts";
import { isRefusal, Refusal } from "./failures.ts";
import type { Session } from "./session.ts";

const MAX_NAMES = 1000;

/** Events give only ids. Names are kept for one connection, which Slack ends every few hours. */
export class Names {
  readonly #known = new Map<string, Promise<string | undefined>>();
  #forbidden = false;

  constructor(private readonly session: Session) {}

  /** Never fails, and never takes longer than SPARE_MS: the id stands in. */
  async sender(id: string): Promise<Sender> {
    if (this.#forbidden) return { id, name: id };
    const name = this.#known.get(id) ?? this.#lookUp(id);
    this.#known.delete(id);
    this.#known.set(id, name);
    const [stalest] = this.#known.keys();
    if (stalest && this.#known.size > MAX_NAMES) this.#known.delete(stalest);
    return { id, name: (await name) || id };
  }

  async #lookUp(id: string): Promise<string | undefined> {
    const { config, link, signal } = this.session;
    try {
      const { user } = await ask(config, signal, (client) => client.users.info({ user: id }), SPARE_MS);
      return user?.profile?.display_name || user?.real_name || user?.name;
    } catch (error) {
      if (!(error instanceof Refusal && error.failure === "permanent")) this.#known.delete(id);
      if (isRefusal(error, "missing_scope") && !this.#forbidden) {
        this.#forbidden = true;
        link.warn(`Senders are known by their ids only. ${error.message}`);
      }
      return undefined;
    }
  }
}
