import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { readJson, readYaml, withHome } from "../config/files.ts";
import type { LoadedConfig } from "../config/load.ts";
import { ENV_PREFIX } from "../config/schema.ts";
import { mapLeaves } from "../text/json.ts";
import { isWithin, realTarget } from "./fence.ts";

/** What is the gateway's own, by real path. Found once, so that changing a link later uncovers nothing. */
export interface PrivateFiles {
  home: string;
  guests: string;
  /** Holds a folder for each of the playground's conversations. */
  desks: string;
  /** The config and `.security.yml`. A copy beside one, such as `config.json.bak`, is as private. */
  settings: readonly string[];
  /** Other files and folders that no tool may touch. */
  secrets: readonly string[];
}

/** Named one by one for a home that is itself the workspace. The last three are PicoClaw's. */
const IN_HOME = ["data", "config.json", ".security.yml", "auth.json", "logs", ".picoclaw.pid"];

/** Also those of features that we lack, which loading never opens. A file:// URL among a program's arguments is no secret. */
function filesNamedIn(values: unknown): string[] {
  const names: string[] = [];
  mapLeaves(values, (leaf, keys) => {
    const [, name] = /^file:\/\/\s*(.+)$/s.exec(String(leaf).trim()) ?? [];
    if (name && keys.at(-1) !== "args") names.push(name);
  });
  return names;
}

export async function privateFilesOf({ config, home, path, env }: LoadedConfig): Promise<PrivateFiles> {
  const real = (each: string): Promise<string> => realTarget(each).catch(() => each);
  const folder = await real(dirname(path));
  const security = join(folder, ".security.yml");
  const variables = Object.entries(env).filter(([name]) => name.startsWith(ENV_PREFIX));
  const named = filesNamedIn([(await readJson(path)).document, await readYaml(security), variables]);
  const workspaces = [config.agents.defaults, ...config.agent_list].map(({ workspace }) => workspace);
  const secrets = [
    ...IN_HOME.map((name) => join(home, name)),
    ...named.map((name) => resolve(folder, name)),
    resolve(env.PICOCLAW_SSH_KEY_PATH ?? join(homedir(), ".ssh", "picoclaw_ed25519.key")),
    ...config.mcp_servers.flatMap(({ env_file }) =>
      env_file ? workspaces.map((workspace) => resolve(workspace, withHome(env_file))) : [],
    ),
  ];
  return {
    home: await real(home),
    guests: await real(join(home, "guests")),
    desks: await real(join(home, "playground")),
    settings: await Promise.all([path, security].map(real)),
    secrets: [...new Set(await Promise.all(secrets.map(real)))],
  };
}

export function isSecret(path: string, { settings, secrets }: PrivateFiles): boolean {
  return (
    settings.some((file) => path.startsWith(`${file}.`)) ||
    [...settings, ...secrets].some((each) => isWithin(path, each))
  );
}
