import { readdir } from "node:fs/promises";
import type { Tool } from "../run/tool.ts";
import { escapeControls } from "../text/controls.ts";
import { defineTool, string } from "./define.ts";
import { type Exceptions, locate } from "./fence.ts";
import { explain } from "./files.ts";

const MAX_ENTRIES = 1000;

export function listDirTool(exceptions: Exceptions): Tool {
  return defineTool({
    name: "list_dir",
    description: "List the files and folders in a folder.",
    reach: "read_files",
    repeatable: true,
    parameters: { path: string('The folder, absolute or relative to the workspace. "." is the workspace.') },
    async run({ path }, { root }) {
      const entries = await readdir(await locate(path, root, exceptions), { withFileTypes: true }).catch(explain(path));
      const lines = entries
        .slice(0, MAX_ENTRIES)
        .map((entry) => `${entry.isDirectory() ? "DIR: " : "FILE:"} ${escapeControls(entry.name)}`);
      if (entries.length > MAX_ENTRIES) lines.push(`[TRUNCATED: ${entries.length - MAX_ENTRIES} more]`);
      return lines.join("\n") || "(empty folder)";
    },
  });
}
