import { join } from "node:path";
import { writeTo } from "../support/harness.ts";
import { toolsIn } from "../support/tools.ts";

/** Where the workspace may lie, relative to the user's folder. The home is `.picoclaw`. */
export const WORKSPACES = [".picoclaw/workspace", ".picoclaw", "."];

/** A home full of dummy files that each hold the word "hidden", and the tools of a workspace in or around it. */
export async function privatePlaces(folder, workspace, sandbox) {
  const [home, root] = [join(folder, ".picoclaw"), join(folder, workspace)];
  const keyFile = join(root, "keys/deep/ssh.key");
  const inHome = [
    ".security.yml",
    "config.json.bak",
    "secrets/model.txt",
    "auth.json",
    "data/picoclaw.db",
    "guests/other/file",
    "playground/other/file",
  ];
  if (root !== home) inHome.push("anything.txt");
  const files = [...inHome.map((name) => join(home, name)), keyFile, join(root, "mcp.env")];
  for (const file of files) writeTo(file, "# hidden");
  writeTo(join(home, "secrets/model.txt"), "hidden-model-key");
  const settings = {
    _comment: "hidden",
    model_list: [{ model_name: "a", model: "openai/a", api_keys: ["file://secrets/model.txt"] }],
    tools: { mcp: { servers: { a: { command: "a", env_file: "mcp.env" } } } },
  };
  const env = { PICOCLAW_HOME: home, PICOCLAW_SSH_KEY_PATH: keyFile, PICOCLAW_TOOLS_EXEC_SANDBOX: sandbox };
  return { ...(await toolsIn(folder, settings, { root, env })), home, files: [...files, join(home, "config.json")] };
}
