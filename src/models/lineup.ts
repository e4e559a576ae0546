import { type Lineup, type Model, type ModelRef, sameRoute } from "../run/model.ts";
import type { Peers } from "../run/peers.ts";
import { Cooldown } from "./cooldowns.ts";

const MINUTE_MS = 60_000;

/** An entry's `rpm`, over a sliding minute. A cluster shares it, and while that fails each process counts for itself. */
export class Allowance {
  readonly #sent: number[] = [];

  constructor(
    private readonly rpm: number,
    private readonly shared?: { peers: Peers; name: string },
  ) {}

  /** Resolves with 0 if a request may go now, and has been counted. Else with the time when one may. */
  async take(now: number): Promise<number> {
    const { rpm, shared } = this;
    if (rpm === 0) return 0;
    const wait = shared && (await shared.peers.takeQuota(shared.name, rpm, MINUTE_MS));
    const freeAt = wait === undefined ? (this.#sent.at(-rpm) ?? -MINUTE_MS) + MINUTE_MS : now + wait;
    if (freeAt > now) return freeAt;
    if (this.#sent.push(now) > rpm) this.#sent.shift();
    return 0;
  }
}

/** One key of one entry. It is a model that remembers how it has fared. */
export class Route implements Model {
  readonly cooldown = new Cooldown();
  readonly ref: ModelRef;

  constructor(
    private readonly model: Model,
    readonly allowance: Allowance,
  ) {
    this.ref = model.ref;
  }

  readonly complete: Model["complete"] = async (request, call) => {
    const attempt = await this.model.complete(request, call);
    if (attempt.ok) this.cooldown.succeeded();
    else this.cooldown.failed(attempt.failure, Date.now());
    return attempt;
  };
}

/** The routes of one name, the one that has waited longest first. Every run shares it. */
export type Pool = Route[];

export function lineupOf(pools: readonly Pool[]): Lineup {
  const besides = (avoid: readonly ModelRef[]): Route[] =>
    pools.flat().filter(({ ref }) => !avoid.some((other) => sameRoute(ref, other)));
  return {
    hasBesides: (avoid) => besides(avoid).length > 0,
    async pick(avoid) {
      const now = Date.now();
      const others = besides(avoid);
      const routes = others.length > 0 ? others : pools.flat();
      const cooling = ({ cooldown }: Route): number => Number(cooldown.until > now);
      let until = Number.POSITIVE_INFINITY;
      // A cooldown changes the order and shuts nobody out, or a short outage would outlast itself by a minute.
      for (const route of routes.sort((a, b) => cooling(a) - cooling(b))) {
        // Before the wait, or runs that pick at the same moment would all get the same key.
        const pool = pools.find((each) => each.includes(route));
        pool?.push(...pool.splice(pool.indexOf(route), 1));
        const freeAt = await route.allowance.take(now);
        if (freeAt === 0) return route;
        until = Math.min(until, freeAt);
      }
      return { until };
    },
  };
}
