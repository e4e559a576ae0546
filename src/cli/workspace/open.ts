import { type AgentConfig, agentId } from "../../config/agents.ts";
import { accessUnder } from "../../tools/access.ts";
import { type PrivateFiles, privateFilesOf } from "../../tools/private-files.ts";
import { sharedSkills } from "../../workspace/skills.ts";
import { Workspace } from "../../workspace/workspace.ts";
import type { Setup } from "../setup.ts";

interface Options {
  /** For a caller that has found them already. */
  own?: PrivateFiles;
  warn?(message: string): void;
}

export async function workspacesOf(
  setup: Setup,
  { own, warn = setup.log.for("workspace").warn }: Options = {},
): Promise<(root: string) => Workspace> {
  const { config, home, env, masker } = setup;
  const { restrict_to_workspace: restricted, allow_read_outside_workspace: readsAll } = config.agents.defaults;
  const access = accessUnder({
    exceptions: !restricted || readsAll ? "all" : config.tools.allow_read_paths,
    closed: restricted ? (own ?? (await privateFilesOf(setup))) : undefined,
    shared: [],
  });
  return (root) => new Workspace(root, sharedSkills(home, env), { access, redact: masker.redact, warn });
}

/** The agent that `--agent` names, or the default one. */
export function agentNamed({ config: { agent_list } }: Setup, given?: string): AgentConfig {
  const agent = given === undefined ? agent_list[0] : agent_list.find(({ id }) => id === agentId(given));
  if (!agent)
    throw new Error(`There is no agent ${given}. The agents are ${agent_list.map(({ id }) => id).join(", ")}.`);
  return agent;
}
