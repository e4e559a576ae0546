import { existsSync } from "node:fs";
import * as z from "zod/mini";
import type { Tool } from "../run/tool.ts";
import { defineTool, path, string } from "./define.ts";
import { type Exceptions, locate } from "./fence.ts";
import { explain, replaceFile } from "./files.ts";

export function writeFileTool(exceptions: Exceptions): Tool {
  return defineTool({
    name: "write_file",
    description: "Write a whole file, making its folders as needed.",
    reach: "write_files",
    repeatable: false,
    parameters: {
      path: path(),
      content: string("The file's text."),
      overwrite: z.optional(z.boolean().check(z.describe("Must be true to replace a file that exists."))),
    },
    async run({ path: given, content, overwrite }, { root }) {
      const target = await locate(given, root, exceptions);
      if (!overwrite && existsSync(target))
        throw new Error(`${given} already exists.\nSet overwrite to true to replace it.`);
      await replaceFile(target, content).catch(explain(given));
      return `Wrote ${Buffer.byteLength(content)} bytes to ${given}.`;
    },
  });
}
