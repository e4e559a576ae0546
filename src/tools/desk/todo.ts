import * as z from "zod/mini";
import { argumentsOf, callsOf, type Turn } from "../../run/messages.ts";
import type { Tool } from "../../run/tool.ts";
import { defineTool, string } from "../define.ts";

export interface Todo {
  content: string;
  status: "pending" | "in_progress" | "completed";
}

const NAME = "todo_write";

/** It keeps nothing. The plan is the arguments of its last call, and so goes back with the history that holds them. */
export const todoTool: Tool = defineTool({
  name: NAME,
  description: "Write your plan as a list of to-dos, which the person sees. Each call replaces the whole list.",
  reach: "own_chat",
  repeatable: true,
  parameters: {
    todos: z
      .array(
        z.object({
          content: string("One step, in a few words.").check(z.regex(/\S/), z.maxLength(300)),
          status: z.enum(["pending", "in_progress", "completed"]),
        }),
      )
      .check(z.maxLength(50)),
  },
  async run({ todos }) {
    const done = todos.filter(({ status }) => status === "completed");
    return `The plan is saved: ${done.length} of ${todos.length} done.`;
  },
});

/** The plan as this turn left it, if it wrote one. */
export function planIn(turn: Turn): Todo[] | undefined {
  const worked = turn.flatMap((message) => (message.role === "tool" && message.outcome === "ok" ? message.callId : []));
  const last = turn
    .flatMap((message) => (message.role === "assistant" ? callsOf(message) : []))
    .findLast(({ id, name }) => name === NAME && worked.includes(id));
  return last && (argumentsOf(last)?.todos as Todo[] | undefined);
}
