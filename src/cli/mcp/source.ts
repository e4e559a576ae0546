import type { McpServerConfig } from "../../config/tools.ts";
import type { McpSource } from "../../tools/mcp/source.ts";
import type { Setup } from "../setup.ts";
import { VERSION } from "../version.ts";

export function enabledServers({ config }: Setup): McpServerConfig[] {
  return config.tools.mcp.enabled ? config.mcp_servers.filter(({ enabled }) => enabled) : [];
}

export async function startServers(
  { config, env, masker, log }: Setup,
  servers: readonly McpServerConfig[],
  overrides: Partial<Pick<Parameters<typeof McpSource.start>[0], "settings" | "log">> = {},
): Promise<McpSource> {
  const { McpSource } = await import("../../tools/mcp/source.ts");
  return McpSource.start({
    ...{ servers, env, masker, version: VERSION, log: log.for("mcp") },
    settings: config.tools.mcp,
    saves: config.debug.persist_prompt_bodies,
    names: config.mcp_servers.map(({ name }) => name),
    workspace: config.agents.defaults.workspace,
    ...overrides,
  });
}

/** Starts connecting and returns at once. Undefined if no server is enabled. */
export async function mcpOf(setup: Setup): Promise<McpSource | undefined> {
  const servers = enabledServers(setup);
  return servers.length > 0 ? startServers(setup, servers) : undefined;
}
