import { existsSync } from "node:fs";
import { join } from "node:path";
import type { AgentConfig } from "../../config/agents.ts";
import type { Imports } from "../../store/imports.ts";
import type { Store } from "../../store/store.ts";
import { counted } from "../../text/amounts.ts";
import { printRows } from "../printing.ts";
import { type Setup, setUp } from "../setup.ts";
import { withStore } from "../store.ts";
import type { Takeover } from "./takeover.ts";

/** Undefined for a workspace that PicoClaw has not used. */
export async function takeOver(
  setup: Setup,
  imports: Pick<Imports, "session" | "job">,
  agent: AgentConfig,
  withJobs = true,
): Promise<Takeover | undefined> {
  if (!["sessions", "cron"].some((name) => existsSync(join(agent.workspace, name)))) return undefined;
  const { Takeover } = await import("./takeover.ts");
  return new Takeover(setup, imports, agent).run({ withJobs });
}

function report(done: Takeover | undefined, { workspace }: AgentConfig): string[] {
  if (!done) return [];
  const { sessions, jobs, failures, remarks } = done;
  const taken = `Took over ${counted(sessions, "session")} and ${counted(jobs, "job")} from ${workspace}. The files are unchanged.`;
  const advice = failures.length > 0 ? ["Once that is mended, picoclaw import takes over the rest."] : [];
  return [...(sessions + jobs > 0 ? [taken] : []), ...remarks, ...failures, ...advice];
}

/**
 * Only the first time: from then on the model can write there, and must not be able to plant a job or a history.
 * The terminal may be a trial beside a PicoClaw that still runs, so it leaves the jobs, and the gateway looks again.
 */
export async function importOnFirstStart(
  setup: Setup,
  { notes, imports }: Store,
  by: "gateway" | "terminal",
): Promise<void> {
  for (const agent of setup.config.agent_list) {
    if ((await notes.get("import", "gateway", agent.workspace)) || (await notes.get("import", by, agent.workspace)))
      continue;
    for (const line of report(await takeOver(setup, imports, agent, by === "gateway"), agent))
      setup.log.for("import").warn(line);
    await notes.set("import", by, agent.workspace, String(Date.now()));
  }
}

export async function importCommand(): Promise<void> {
  const setup = await setUp({}, process.stderr);
  await withStore(setup, "import", async (store) => {
    for (const agent of setup.config.agent_list) {
      const done = await takeOver(setup, store.imports, agent);
      const lines = report(done, agent);
      for (const line of lines.length > 0 ? lines : [`There is nothing new in ${agent.workspace}.`])
        printRows([[line]], setup.masker);
      if (done?.failures.length) process.exitCode = 1;
    }
  });
}
