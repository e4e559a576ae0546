import * as z from "zod/mini";
import { marksOn } from "../run/principal.ts";
import type { Assignment, Task, TaskList } from "../run/tasks.ts";
import type { Tool, ToolResult } from "../run/tool.ts";
import { formatDuration } from "../text/duration.ts";
import { defineTool, Refusal, string } from "./define.ts";

export interface TaskOptions {
  /** The agent that has these tools, and those that it may hand work to. */
  agentId: string;
  others: readonly string[];
  maxConcurrent: number;
  tasks: TaskList;
}

/** Starting a task changes nothing by itself, and each of the task's own calls passes the same guards as its caller's. */
const HARMLESS = { reach: "own_chat", repeatable: true } as const;
const STARTS_A_RUN = { ...HARMLESS, defers: true } as const;

const task = string("All that it needs to know. It sees nothing of this conversation.").check(z.regex(/\S/));
const label = z.optional(string("A short name for it."));

function assigned({ agentId: own, others }: TaskOptions, { agentId, ...rest }: Assignment): ToolResult {
  const id = agentId.toLowerCase() || own;
  if (id !== own && !others.includes(id))
    throw new Refusal(
      `Refused: ${agentId} is not in subagents.allow_agents.\nYou may ask: ${[own, ...others].join(", ")}.`,
    );
  return { outcome: "ok", text: "", assigns: { agentId: id, ...rest } };
}

export function spawnTool(options: TaskOptions): Tool {
  const { tasks, maxConcurrent } = options;
  return defineTool({
    ...STARTS_A_RUN,
    name: "spawn",
    description: "Start a long task in the background. Returns at once; the result comes later as a message.",
    parameters: { task, label, agent_id: z.optional(string("Another agent to do it.")) },
    async run({ task: prompt, label, agent_id = "" }, { conversation }) {
      const running = (await tasks.of(conversation)).filter(({ status }) => status === "running");
      if (running.length >= maxConcurrent)
        throw new Refusal(
          `Refused: ${running.length} tasks are running (subturn.max_concurrent).\nTry again once one has ended.`,
        );
      return assigned(options, { agentId: agent_id, prompt, label, background: true });
    },
  });
}

export function subagentTool(options: TaskOptions): Tool {
  return defineTool({
    ...STARTS_A_RUN,
    name: "subagent",
    description: "Have a fresh copy of yourself do a task, and wait for its result.",
    parameters: { task, label },
    run: async ({ task: prompt, label }) => assigned(options, { agentId: "", prompt, label, background: false }),
  });
}

export function delegateTool(options: TaskOptions): Tool {
  return defineTool({
    ...STARTS_A_RUN,
    name: "delegate",
    description: "Have another agent do a task, and wait for its result.",
    parameters: { agent_id: string(`One of ${options.others.join(", ")}.`), task },
    run: async ({ agent_id, task: prompt }) => assigned(options, { agentId: agent_id, prompt, background: false }),
  });
}

function lineOf({ id, status, startedAt, endedAt = Date.now(), title }: Task): string {
  return `${id}: ${status}, ${formatDuration(endedAt - startedAt)}, ${JSON.stringify(title ?? "")}`;
}

export function spawnStatusTool({ tasks }: TaskOptions): Tool {
  return defineTool({
    ...HARMLESS,
    name: "spawn_status",
    description: "List this conversation's background tasks, or show one with its result.",
    parameters: { task_id: z.optional(string("The id that spawn gave.")) },
    async run({ task_id }, { conversation, principal }) {
      // In a shared chat, a member's task is no more a guest's to read than a member's tool results are.
      const all = (await tasks.of(conversation)).filter(
        ({ by }) => principal.trust === "member" || by.id === principal.id,
      );
      const listed = task_id ? all.filter(({ id }) => id === task_id) : all;
      if (task_id && listed.length === 0) throw new Error(`This conversation has no task ${task_id}.`);
      const lines = listed.flatMap((each) => [lineOf(each), ...(task_id && each.result ? [each.result.text] : [])]);
      const taints = [...new Set(listed.flatMap(({ by, result }) => marksOn(result?.taints ?? [], by, principal)))];
      return { outcome: "ok", text: lines.join("\n") || "There are no background tasks.", taints };
    },
  });
}
