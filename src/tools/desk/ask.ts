import * as z from "zod/mini";
import type { Tool } from "../../run/tool.ts";
import { defineTool, string } from "../define.ts";

export const askTool: Tool = defineTool({
  name: "ask_user",
  description: "Ask the person one question, and wait. The result is their answer.",
  reach: "own_chat",
  repeatable: true,
  defers: true,
  parameters: {
    question: string("In Markdown.").check(z.regex(/\S/)),
    options: z.optional(
      z
        .array(z.string().check(z.regex(/\S/), z.maxLength(200)))
        .check(z.maxLength(8), z.describe("Answers to choose from. The person can also write another.")),
    ),
  },
  run: async () => ({ outcome: "ok", text: "", asks: true }),
});
