import { agentId } from "../../config/agents.ts";
import type { Config } from "../../config/schema.ts";
import type { Logger } from "../../log/logger.ts";
import type { Models } from "../../run/model.ts";
import type { ToolSource } from "../../run/tool.ts";
import type { Store } from "../../store/store.ts";
import type { Toolboxes } from "../../tools/toolbox.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { Agent } from "./agent.ts";
import { Equipment } from "./equipment.ts";
import { labAgent } from "./lab.ts";

interface Parts {
  config: Config;
  models: Models;
  store: Store;
  log: Logger;
  tools: Toolboxes & { own: { guests: string } };
  mcp?: ToolSource;
  /** Whether people are in chats, as opposed to at this machine's terminal. */
  remote: boolean;
  workspaceAt(root: string): Workspace;
}

/** All the agents, and what they share. */
export class Roster {
  readonly config: Config;
  readonly models: Models;
  readonly default: Agent;
  readonly #agents: Agent[];

  constructor({ config, models, store, tools, mcp, remote, log, workspaceAt }: Parts) {
    const [first, ...rest] = config.agent_list;
    const make = (profile: typeof first): Agent => {
      const { id, subagents } = profile;
      const allowed = (other: string): boolean =>
        subagents.allow_agents.some((each) => each === "*" || agentId(each) === other);
      const others = config.agent_list.map((agent) => agent.id).filter((other) => other !== id && allowed(other));
      const warn = (message: string): void => log.warn(message, { agent_id: id });
      const equipment = new Equipment(config, tools, mcp, warn, {
        agentId: id,
        others,
        tasks: store.tasks,
        maxConcurrent: config.agents.defaults.subturn.max_concurrent,
        jobs: store.jobs,
        remote,
        allowCommand: config.tools.cron.allow_command,
        storesText: config.debug.persist_prompt_bodies,
      });
      const colleagues = (): Agent[] => others.map((other) => this.named(other));
      const workspace = workspaceAt(profile.workspace);
      return new Agent({ config, profile, models, workspace, equipment, guests: tools.own.guests, colleagues });
    };
    this.config = config;
    this.models = models;
    this.default = make(first);
    this.#agents = [
      this.default,
      ...rest.map(make),
      labAgent({ config, models, guests: tools.own.guests }, workspaceAt),
    ];
  }

  /** Work that was stored for an agent that is gone goes to the default one. */
  named(id: string): Agent {
    return this.#agents.find((agent) => agent.id === id) ?? this.default;
  }
}
