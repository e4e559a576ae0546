import { fallbacksOf } from "../config/lists.ts";
import { type Endpoint, endpointsOf } from "../models/catalogue.ts";
import { labModel } from "../models/demo/lab-model.ts";
import { embedder } from "../models/embedder.ts";
import { Allowance, lineupOf, type Pool, Route } from "../models/lineup.ts";
import { painter } from "../models/painter.ts";
import { modelAt } from "../models/protocols.ts";
import { ROLES, takesNoChats } from "../models/roles.ts";
import { transcriber } from "../models/transcriber.ts";
import type { Model, Models, Role } from "../run/model.ts";
import type { Peers } from "../run/peers.ts";
import { messageOf } from "../text/errors.ts";
import type { Setup } from "./setup.ts";
import { USER_AGENT } from "./version.ts";

type Pools = (name: string, standsInFor?: string) => Pool;

/** Makes each name's routes once, since they hold its cooldowns. Throws if the name cannot be used. */
function poolsOf({ config, env }: Setup, usual: Model, peers?: Peers): Pools {
  const pools = new Map<string, Pool>();
  const listed = new Set(config.model_list.map(({ model_name }) => model_name));
  pools.set(labModel.ref.name, [new Route(labModel, new Allowance(0))]);
  // The demo's model and the stand-in for none have no endpoint.
  if (usual.ref.route === undefined) pools.set(usual.ref.name, [new Route(usual, new Allowance(0))]);
  function make(name: string, standsInFor?: string): Pool {
    const allowances = new Map<number, Allowance>();
    return endpointsOf(name, config, env, USER_AGENT, standsInFor).map((endpoint) => {
      const shared = peers && { peers, name: `${name}:${endpoint.entry}` };
      const allowance = allowances.get(endpoint.entry) ?? new Allowance(endpoint.rpm, shared);
      allowances.set(endpoint.entry, allowance);
      return new Route(modelAt(endpoint), allowance);
    });
  }
  return (name, standsInFor) => {
    const key = !standsInFor || listed.has(name) ? name : `${name} for ${standsInFor}`;
    const pool = pools.get(key) ?? make(name, standsInFor);
    pools.set(key, pool);
    return pool;
  };
}

export function modelsOf(setup: Setup, usual: Model, peers?: Peers): Models {
  const { config, env, log, modelFixed } = setup;
  const poolOf = poolsOf(setup, usual, peers);
  const reported = new Set<string>();
  // A model that only helps out is no reason to leave every chat unanswered.
  function unlessBroken<Helper>(role: string, name: string, make: () => Helper): Helper | undefined {
    try {
      return name ? make() : undefined;
    } catch (error) {
      if (!reported.has(name)) log.for("config").warn(`${role} is ignored. ${messageOf(error)}`);
      reported.add(name);
      return undefined;
    }
  }
  const { defaults } = config.agents;
  const faults: Models["faults"] = {};
  function forRole<Helper>(role: Role, make: (name: string) => Helper): Helper | undefined {
    const name = ROLES[role].nameIn(config);
    try {
      return name ? make(name) : undefined;
    } catch (error) {
      faults[role] = setup.masker.prose(`${ROLES[role].key} is ignored. ${messageOf(error)}`);
      log.for("config").warn(faults[role]);
      return undefined;
    }
  }
  const firstOf = (name: string): Endpoint => endpointsOf(name, config, env, USER_AGENT)[0];
  const listed = modelFixed ? [] : config.model_list.map(({ model_name }) => model_name);
  const models: Models = {
    fixed: modelFixed,
    // Which key serves is settled attempt by attempt.
    default: { ...usual.ref, credential: undefined },
    reader: forRole("ocr", (name) => lineupOf([poolOf(name)])),
    painter: forRole("drawing", (name) => painter(firstOf(name))),
    transcriber: forRole("transcription", (name) => transcriber(firstOf(name))),
    embedder: forRole("embedding", (name) => embedder(firstOf(name))),
    faults,
    names: [...new Set([usual.ref.name, ...listed.filter((name) => !takesNoChats(config, name))])].filter(Boolean),
    only: (name, via) => lineupOf([poolOf(name, via)]),
    named(name, via) {
      const [{ ref } = usual] = poolOf(name, via);
      return { ...ref, route: undefined, credential: undefined };
    },
    async draft(name, request) {
      if (poolOf(name)[0]?.ref.route === undefined) throw new Error("This model has no API that a program could call.");
      return (await import("../models/draft.ts")).draftFor(firstOf(name), request);
    },
    usable: (name) => unlessBroken(`The model ${name}`, name, () => models.named(name)),
    lineup([first = "", ...fallbacks]) {
      const pools = [
        unlessBroken("A turn's model", first, () => poolOf(first)),
        ...fallbacks.map((name) => unlessBroken("A fallback", name, () => poolOf(name, first))),
      ].filter((pool) => pool !== undefined);
      return lineupOf(pools.length > 0 ? pools : [poolOf(usual.ref.name)]);
    },
  };

  // Now, and not in the middle of an outage.
  unlessBroken("agents.defaults.image_model", defaults.image_model, () => poolOf(defaults.image_model));
  const light = defaults.routing.enabled ? defaults.routing.light_model : "";
  unlessBroken("agents.defaults.routing.light_model", light, () => poolOf(light));
  for (const { model } of modelFixed ? [] : config.agent_list) {
    // Falling back on the default could send an agent's chats to a company that the operator kept them from.
    const { name } = models.named(model.primary || usual.ref.name);
    models.lineup([name, ...fallbacksOf(config.model_list, name, model.fallbacks ?? defaults.model_fallbacks)]);
  }
  return models;
}
