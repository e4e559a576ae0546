import type { AgentConfig } from "../../config/agents.ts";
import type { Setup } from "../setup.ts";
import { takeOver } from "../workspace/import.ts";
import { workspacesOf } from "../workspace/open.ts";
import { type Finding, warning } from "./finding.ts";

const NOWHERE = { session: async () => "same" as const, job: async () => false };

/** Reads all that a turn or a first start would, and stores nothing. */
export async function checkWorkspaceFiles(setup: Setup, agent: AgentConfig): Promise<Finding[]> {
  const problems: string[] = [];
  const workspace = (await workspacesOf(setup, { warn: (problem) => problems.push(problem) }))(agent.workspace);
  await workspace.instructions();
  await Promise.all([
    workspace.pages("SOUL.md", "USER.md"),
    workspace.memory(),
    workspace.skills(),
    workspace.heartbeat(),
  ]);
  const { failures = [] } = (await takeOver(setup, NOWHERE, agent)) ?? {};
  return [...problems, ...failures].map((problem) => warning(problem));
}
