import { constants } from "node:fs";
import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import type { Tool } from "../run/tool.ts";
import { defineTool, path, string } from "./define.ts";
import { type Exceptions, locate } from "./fence.ts";
import { explain, withFile } from "./files.ts";

export function appendFileTool(exceptions: Exceptions): Tool {
  return defineTool({
    name: "append_file",
    description: "Add text to the end of a file, making the file if needed.",
    reach: "write_files",
    repeatable: false,
    parameters: { path: path(), content: string("The text to add.") },
    async run({ path: given, content }, { root }) {
      const target = await locate(given, root, exceptions);
      await mkdir(dirname(target), { recursive: true }).catch(explain(given));
      const flags = constants.O_WRONLY | constants.O_APPEND | constants.O_CREAT;
      await withFile(target, flags, (file) => file.appendFile(content)).catch(explain(given));
      return `Added ${Buffer.byteLength(content)} bytes to ${given}.`;
    },
  });
}
