import { agentId } from "../../config/agents.ts";
import type { Config } from "../../config/schema.ts";
import type { Logger } from "../../log/logger.ts";
import type { Models } from "../../run/model.ts";
import type { ToolSource } from "../../run/tool.ts";
import type { Store } from "../../store/store.ts";
import type { Toolboxes, ToolSupply } from "../../tools/toolbox.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { Agent, type AgentParts } from "./agent.ts";
import { Equipment } from "./equipment.ts";
import { labAgent } from "./lab.ts";

interface RosterParts {
  config: Config;
  models: Models;
  store: Store;
  log: Logger;
  tools: Toolboxes & { own: { guests: string; desks: string } };
  mcp?: ToolSource;
  supplies: readonly ToolSupply[];
  /** Whether people are in chats, as opposed to at this machine's terminal. */
  remote: boolean;
  workspaceAt(root: string): Workspace;
}

function agentsOf(parts: RosterParts): [Agent, ...Agent[]] {
  const { config, models, store, tools, mcp, supplies, remote, log, workspaceAt } = parts;
  const [first, ...rest] = config.agent_list;
  const { guests, desks } = tools.own;
  const deskOf: AgentParts["deskOf"] = async (where) =>
    (await import("./desk.ts")).deskOf(where, await store.playgrounds(), desks);
  const make = (profile: typeof first): Agent => {
    const { id, subagents } = profile;
    const allowed = (other: string): boolean =>
      subagents.allow_agents.some((each) => each === "*" || agentId(each) === other);
    const others = config.agent_list.map((agent) => agent.id).filter((other) => other !== id && allowed(other));
    const warn = (message: string): void => log.warn(message, { agent_id: id });
    const equipment = new Equipment(config, tools, mcp, supplies, warn, {
      agentId: id,
      others,
      tasks: store.tasks,
      maxConcurrent: config.agents.defaults.subturn.max_concurrent,
      jobs: store.jobs,
      remote,
      allowCommand: config.tools.cron.allow_command,
      storesText: config.debug.persist_prompt_bodies,
    });
    const colleagues = (): Agent[] => agents.filter((agent) => others.includes(agent.id));
    const workspace = workspaceAt(profile.workspace);
    return new Agent({ config, profile, models, workspace, equipment, guests, deskOf, colleagues });
  };
  const agents: [Agent, ...Agent[]] = [
    make(first),
    ...rest.map(make),
    labAgent({ config, models, guests }, workspaceAt),
  ];
  return agents;
}

/** All the agents, and what they share. Settings can change while it runs, so nobody keeps what it hands out. */
export class Roster {
  #parts: RosterParts;
  #agents: [Agent, ...Agent[]];

  constructor(parts: RosterParts) {
    this.#parts = parts;
    this.#agents = agentsOf(parts);
  }

  get config(): Config {
    return this.#parts.config;
  }

  get models(): Models {
    return this.#parts.models;
  }

  /** Holds a folder for each of the playground's conversations. */
  get desks(): string {
    return this.#parts.tools.own.desks;
  }

  get default(): Agent {
    return this.#agents[0];
  }

  /** A turn that is under way keeps what it has been handed. */
  renew(changes: Partial<RosterParts>): void {
    const parts = { ...this.#parts, ...changes };
    this.#agents = agentsOf(parts);
    this.#parts = parts;
  }

  /** Work that was stored for an agent that is gone goes to the default one. */
  named(id: string): Agent {
    return this.#agents.find((agent) => agent.id === id) ?? this.default;
  }
}
