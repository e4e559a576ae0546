import { type AgentConfig, agentId } from "../../config/agents.ts";
import { sharedSkills } from "../../workspace/skills.ts";
import { Workspace } from "../../workspace/workspace.ts";
import type { Setup } from "../setup.ts";

export function workspaceAt({ config, home, env, masker, log }: Setup, root: string): Workspace {
  const { restrict_to_workspace, allow_read_outside_workspace } = config.agents.defaults;
  return new Workspace(root, sharedSkills(home, env), {
    exceptions: !restrict_to_workspace || allow_read_outside_workspace ? "all" : config.tools.allow_read_paths,
    redact: masker.redact,
    warn: (message) => log.for("workspace").warn(message),
  });
}

/** The agent that `--agent` names, or the default one. */
export function agentNamed({ config: { agent_list } }: Setup, given?: string): AgentConfig {
  const agent = given === undefined ? agent_list[0] : agent_list.find(({ id }) => id === agentId(given));
  if (!agent)
    throw new Error(`There is no agent ${given}. The agents are ${agent_list.map(({ id }) => id).join(", ")}.`);
  return agent;
}
