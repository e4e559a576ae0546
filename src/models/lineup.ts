import { type Lineup, type Model, type ModelRef, sameRoute } from "../run/model.ts";
import { Cooldown } from "./cooldowns.ts";

/** An entry's `rpm`, over a sliding minute. */
export class Allowance {
  readonly #sent: number[] = [];

  constructor(private readonly rpm: number) {}

  get freeAt(): number {
    return this.rpm > 0 && this.#sent.length >= this.rpm ? (this.#sent[0] ?? 0) + 60_000 : 0;
  }

  take(now: number): void {
    if (this.#sent.push(now) > this.rpm) this.#sent.shift();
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
    pick(avoid) {
      const now = Date.now();
      const others = besides(avoid);
      const routes = others.length > 0 ? others : pools.flat();
      const free = routes.filter(({ allowance }) => allowance.freeAt <= now);
      // A cooldown changes the order and shuts nobody out, or a short outage would outlast itself by a minute.
      const route = free.find(({ cooldown }) => cooldown.until <= now) ?? free[0];
      if (!route) return { until: Math.min(...routes.map(({ allowance }) => allowance.freeAt)) };
      route.allowance.take(now);
      const pool = pools.find((each) => each.includes(route));
      pool?.push(...pool.splice(pool.indexOf(route), 1));
      return route;
    },
  };
}
