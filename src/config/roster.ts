import { dirname, join } from "node:path";
import { didYouMean } from "../text/suggest.ts";
import { type AgentConfig, agentId, agentSchema, type DispatchRule, MAIN_AGENT, ruleSchema } from "./agents.ts";
import { expanded, valueAt } from "./files.ts";
import { listAt } from "./lists.ts";
import type { Layer, Reader } from "./reader.ts";
import type { Config } from "./schema.ts";

const IMPLICIT: AgentConfig = {
  id: MAIN_AGENT,
  default: true,
  name: "",
  workspace: "",
  model: { primary: "", fallbacks: undefined },
  skills: [],
  subagents: { allow_agents: [] },
};

export function readAgents(reader: Reader, file: Layer, workspace: string): Config["agent_list"] {
  const seen = new Set<string>();
  const listed = listAt(reader, file, "agents.list", "agents").map((entry, index) => {
    const at = `agents.list[${index}].`;
    const primary = valueAt(entry, "model");
    const values = typeof primary === "string" ? { ...Object(entry), model: { primary } } : entry;
    const agent = reader.read(agentSchema, { at, files: [{ source: file.source, values }] });
    const id = agentId(agent.id ?? "");
    if (seen.has(id)) reader.errors.push(`${at}id: ${id} (from ${file.source}) is taken. Each agent needs its own.`);
    seen.add(id);
    return { ...agent, id };
  });
  const first = listed.find((agent) => agent.default) ?? listed[0] ?? IMPLICIT;
  const placed = (agent: AgentConfig): AgentConfig => {
    const own =
      agent === first || agent.id === MAIN_AGENT ? workspace : join(dirname(workspace), `workspace-${agent.id}`);
    return { ...agent, workspace: expanded(agent.workspace || own) };
  };
  return [placed(first), ...listed.filter((agent) => agent !== first).map(placed)];
}

export function readRules(reader: Reader, file: Layer, agents: Config["agent_list"]): DispatchRule[] {
  const ids = agents.map(({ id }) => id);
  return listAt(reader, file, "agents.dispatch.rules", "rules").flatMap((values, index) => {
    const at = `agents.dispatch.rules[${index}]`;
    const rule = reader.read(ruleSchema, { at: `${at}.`, files: [{ source: file.source, values }] });
    if (Object.values(rule.when ?? {}).every((value) => value === undefined)) {
      reader.warnings.push(`${at}.when is empty, so the rule matches nothing.`);
      return [];
    }
    const agent = rule.agent ? agentId(rule.agent) : agents[0].id;
    if (!ids.includes(agent))
      reader.warnings.push(`${at}.agent names no agent, so ${ids[0]} takes its messages.${didYouMean(agent, ids)}`);
    return { ...rule, name: rule.name || at, agent: ids.includes(agent) ? agent : agents[0].id };
  });
}

/** Empty if the gateway would have no model to start with. */
export const defaultName = ({ agents, agent_list }: Config): string =>
  agents.defaults.model_name || agent_list[0].model.primary;
