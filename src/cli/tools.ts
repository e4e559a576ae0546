import { realpath } from "node:fs/promises";
import { join, sep } from "node:path";
import type { Trust } from "../run/principal.ts";
import { type Toolboxes, toolboxFor } from "../tools/toolbox.ts";
import type { Setup } from "./setup.ts";
import { USER_AGENT } from "./version.ts";

export interface Tools extends Toolboxes {
  /** Holds a folder for each conversation of guests. */
  guests: string;
  /** Ends what the tools have left running. */
  close(): Promise<void>;
}

/** `skills` are the folders outside workspaces that hold skills, which members may read. */
export async function toolsOf(
  { config, home, env }: Setup,
  remote: boolean,
  skills: readonly string[],
): Promise<Tools> {
  const guests = join(await realpath(home), "guests");
  const readable = [guests, ...skills].map((folder) => new RegExp(`^${(folder + sep).replace(/[^\w/]/g, "\\$&")}`));
  const options = { config, env, userAgent: USER_AGENT, remote, readable };
  const toolbox = (trust: Trust) => toolboxFor({ ...options, trust });
  const exec = { ...config.tools.exec, timeout_seconds: config.tools.cron.exec_timeout_minutes * 60 };
  return {
    guests,
    member: toolbox("member"),
    guest: toolbox("guest"),
    job: toolboxFor({
      ...options,
      config: { ...config, tools: { ...config.tools, exec } },
      trust: "member",
      remote: false,
    }),
    close: async () => {},
  };
}
