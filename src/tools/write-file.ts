import { existsSync } from "node:fs";
import * as z from "zod/mini";
import type { Tool } from "../run/tool.ts";
import { defineTool, path, string } from "./define.ts";
import { replaceFile } from "./files.ts";
import type { Writer } from "./writer.ts";

export function writeFileTool(write: Writer): Tool {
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
      await write(given, root, "make", (target) => {
        if (!overwrite && existsSync(target)) {
          throw new Error(`${given} already exists.\nSet overwrite to true to replace it.`);
        }
        return replaceFile(target, content);
      });
      return `Wrote ${Buffer.byteLength(content)} bytes to ${given}.`;
    },
  });
}
