import { constants } from "node:fs";
import type { Tool } from "../run/tool.ts";
import { defineTool, path, string } from "./define.ts";
import { withFile } from "./files.ts";
import type { Writer } from "./writer.ts";

export function appendFileTool(write: Writer): Tool {
  return defineTool({
    name: "append_file",
    description: "Add text to the end of a file, making the file if needed.",
    reach: "write_files",
    repeatable: false,
    parameters: { path: path(), content: string("The text to add.") },
    async run({ path: given, content }, { root }) {
      await write(given, root, "make", async (target) => {
        await withFile(target, constants.O_WRONLY | constants.O_APPEND | constants.O_CREAT, (file) =>
          file.appendFile(content),
        );
      });
      return `Added ${Buffer.byteLength(content)} bytes to ${given}.`;
    },
  });
}
