import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { demoModel } from "../models/demo.ts";
import { serveHealth } from "../server/health.ts";
import { defaultModel, setUp } from "./setup.ts";
import { withTerminalChat } from "./terminal-chat.ts";

const EXAMPLE = "add call the plumber to todo.txt, then run wc -l todo.txt, then read todo.txt";

export async function demoCommand(): Promise<void> {
  const setup = await setUp({}, process.stderr);
  const model = defaultModel(setup) ?? demoModel;
  // The operator's model is borrowed, but their store, workspace, servers and bots are left alone.
  const home = await mkdtemp(join(tmpdir(), "picoclaw-demo-"));
  const { defaults } = setup.config.agents;
  defaults.workspace = join(home, "workspace");
  defaults.tool_feedback.enabled = true;
  setup.config.agent_list = [{ ...setup.config.agent_list[0], workspace: defaults.workspace }];
  setup.config.dispatch = [];
  setup.config.tools.mcp.enabled = false;
  try {
    await mkdir(defaults.workspace);
    await writeFile(join(defaults.workspace, "todo.txt"), "water the plants\nrenew the passport\n");
    await withTerminalChat(
      { ...setup, home },
      model,
      { session: "demo", interactive: Boolean(process.stdin.isTTY) },
      async ({ gateway, ask, converse }) => {
        const server = await serveHealth("127.0.0.1", 0, () => gateway.statuses.all);
        console.log(`✓ Gateway started on ${server.address}`);
        console.log(
          `Model: ${model === demoModel ? "a few built-in rules, NOT an LLM. The tools are real." : model.ref.name}`,
        );
        console.log(`Workspace: ${defaults.workspace} (deleted on exit)`);
        if (process.stdin.isTTY) {
          console.log(`Try: ${EXAMPLE}\nCtrl+C stops a turn; "exit" leaves.`);
          await converse();
        } else {
          console.log(`\nYou: ${EXAMPLE}`);
          if (!(await ask(EXAMPLE))) process.exitCode = 1;
        }
        server.close();
      },
    );
  } finally {
    await rm(home, { recursive: true, force: true });
  }
}
