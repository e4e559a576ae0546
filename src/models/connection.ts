import type { Agent } from "node:http";
import type { Attempt, Usage } from "../run/model.ts";
import { messageOf } from "../text/errors.ts";
import type { Endpoint } from "./catalogue.ts";
import { ModelError } from "./failures.ts";

/** An endpoint, with the way through its proxy. */
export interface Connection extends Endpoint {
  agent?: Agent;
}

export async function connectionTo(endpoint: Endpoint): Promise<Connection> {
  if (!endpoint.proxy) return endpoint;
  const { proxyAgent } = await import("../config/proxy.ts");
  try {
    return { ...endpoint, agent: proxyAgent(endpoint.proxy, endpoint.base, `the proxy of ${endpoint.ref.name}`) };
  } catch (error) {
    throw new ModelError({ kind: "network" }, messageOf(error));
  }
}

/** Keeps the query and the login of `base`. */
export function urlOf(base: string, path: string): URL {
  const url = new URL(base);
  url.pathname = url.pathname.replace(/\/$/, "") + path;
  return url;
}

/** Throws `error` on unless it is a ModelError. */
export function failedAttempt(error: unknown, url: URL, id: string, response: string, usage?: Usage): Attempt {
  if (!(error instanceof ModelError)) throw error;
  const asked = error.failure.kind === "not_found" ? `\n(Asked ${url.origin}${url.pathname} for ${id}.)` : "";
  return { ok: false, failure: error.failure, error: error.message + asked, response, usage };
}
