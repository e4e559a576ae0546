import { join } from "node:path";
import { LAB_MODEL } from "../../run/model.ts";
import type { Tool } from "../../run/tool.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { Agent, type AgentParts } from "./agent.ts";
import { EMPTY_KIT } from "./equipment.ts";

/** No configured agent can have this id. */
export const LAB_AGENT = "(lab)";

const tools = async (): Promise<Tool[]> => (await import("../../tools/lab.ts")).labTools();

/** The failure lab's agent. It has none of the operator's models, tools or files, and its runs sway no other's usual cost. */
export function labAgent(
  { config, models, guests }: Pick<AgentParts, "config" | "models" | "guests">,
  workspaceAt: (root: string) => Workspace,
): Agent {
  const [first] = config.agent_list;
  return new Agent({
    ...{ config, guests },
    profile: { ...first, id: LAB_AGENT, skills: [], model: { ...first.model, fallbacks: [] } },
    models: { ...models, fixed: true, default: models.named(LAB_MODEL) },
    // It is never made, so it has no AGENT.md.
    workspace: workspaceAt(join(guests, "lab")),
    equipment: { forCommand: EMPTY_KIT, all: tools, kit: async () => ({ ...EMPTY_KIT, tools: await tools() }) },
    deskOf: async () => undefined,
    colleagues: () => [],
  });
}
