import { existsSync } from "node:fs";
import { join } from "node:path";
import type { AgentConfig } from "../../config/agents.ts";
import type { Store } from "../../store/store.ts";
import { counted } from "../../text/amounts.ts";
import { printRows } from "../printing.ts";
import { type Setup, setUp } from "../setup.ts";
import { withStore } from "../store.ts";

/** Resolves with what there is to say, and whether anything was left behind. */
async function importWorkspace(
  setup: Setup,
  store: Store,
  agent: AgentConfig,
): Promise<{ lines: string[]; failed: boolean }> {
  const { workspace } = agent;
  const lines: string[] = [];
  let failed = false;
  if (["sessions", "cron"].some((name) => existsSync(join(workspace, name)))) {
    const { Takeover } = await import("./takeover.ts");
    const { sessions, jobs, failures, remarks } = await new Takeover(setup, store, agent).run();
    failed = failures.length > 0;
    if (sessions + jobs > 0)
      lines.push(
        `Took over ${counted(sessions, "session")} and ${counted(jobs, "job")} from ${workspace}. The files are unchanged.`,
      );
    lines.push(
      ...remarks,
      ...failures,
      ...(failed ? ["Once that is mended, picoclaw import takes over the rest."] : []),
    );
  }
  await store.notes.set("import", "workspace", workspace, String(Date.now()));
  return { lines, failed };
}

/** Only the first time: from then on the model can write there, and must not be able to plant a job or a history. */
export async function importOnFirstStart(setup: Setup, store: Store): Promise<void> {
  for (const agent of setup.config.agent_list) {
    if (await store.notes.get("import", "workspace", agent.workspace)) continue;
    for (const line of (await importWorkspace(setup, store, agent)).lines) setup.log.for("import").warn(line);
  }
}

export async function importCommand(): Promise<void> {
  const setup = await setUp({}, process.stderr);
  await withStore(setup, "import", async (store) => {
    for (const agent of setup.config.agent_list) {
      const { lines, failed } = await importWorkspace(setup, store, agent);
      for (const line of lines.length > 0 ? lines : [`There is nothing new in ${agent.workspace}.`])
        printRows([[line]], setup.masker);
      if (failed) process.exitCode = 1;
    }
  });
}
