import { en } from "zod/locales";
import * as z from "zod/mini";
import type { JsonObject } from "../run/messages.ts";
import type { Tool, ToolContext, ToolResult } from "../run/tool.ts";

interface Definition<Shape extends z.core.$ZodLooseShape> extends Omit<Tool, "parameters" | "run"> {
  parameters: Shape;
  /** Text alone means success. A thrown error goes back to the model as a failure. */
  run(args: z.infer<z.ZodMiniObject<Shape, z.core.$strict>>, context: ToolContext): Promise<string | ToolResult>;
}

/** A call that a guard turned down, as opposed to one that went wrong. */
export class Refusal extends Error {}

export const string = (description: string) => z.string().check(z.describe(description));
export const integer = (min: number, description: string) =>
  z.optional(z.number().check(z.int(), z.minimum(min), z.describe(description)));
export const path = () => string(`The file, absolute or relative to the workspace.`).check(z.minLength(1));

/** One schema is both what the model is told and what its arguments are checked against. */
export function defineTool<Shape extends z.core.$ZodLooseShape>({ parameters, run, ...tool }: Definition<Shape>): Tool {
  const schema = z.strictObject(parameters);
  const { $schema: _, ...jsonSchema } = z.toJSONSchema(schema, {
    override({ jsonSchema: node }) {
      if (node.maximum === Number.MAX_SAFE_INTEGER) delete node.maximum;
    },
  });
  const { localeError } = en();
  return {
    ...tool,
    parameters: jsonSchema as JsonObject,
    async run(args, context) {
      // Models write null for an optional parameter that they mean to leave out.
      const given = Object.fromEntries(Object.entries(args).filter(([, value]) => value !== null));
      const parsed = schema.safeParse(given, { error: localeError });
      if (!parsed.success) {
        const problems = parsed.error.issues.map(({ path: at, message }) => [...at, message].join(": ")).join("; ");
        const text = `Invalid arguments for ${tool.name}: ${problems}. Its parameters are ${Object.keys(parameters).join(", ")}.`;
        return { outcome: "invalid", text, reason: problems };
      }
      try {
        const result = await run(parsed.data, context);
        return typeof result === "string" ? { outcome: "ok", text: result } : result;
      } catch (error) {
        if (error instanceof Refusal) return { outcome: "denied", text: error.message };
        throw error;
      }
    },
  };
}
