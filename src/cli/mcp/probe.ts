import type { McpServerConfig } from "../../config/tools.ts";
import type { Tool } from "../../run/tool.ts";
import { formatDuration } from "../../text/duration.ts";
import type { Setup } from "../setup.ts";
import { enabledServers, startServers } from "./source.ts";

type Probed = { tools: Tool[]; error?: undefined } | { tools?: undefined; error: string };

/** Connects, enabled or not, and leaves nothing running. */
export async function probe(setup: Setup, server: McpServerConfig, timeoutMs: number): Promise<Probed> {
  const source = await startServers(setup, [server], {
    settings: { ...setup.config.tools.mcp, connect_wait_seconds: timeoutMs / 1000 },
    // The caller reports the outcome.
    log: { debug: setup.log.for("mcp").debug, info() {}, warn() {} },
  });
  try {
    await source.settled(new AbortController().signal);
    const [only] = source.servers;
    if (only?.state.is === "up") return { tools: source.toolsOf(only) };
    return {
      error: only?.state.is === "down" ? only.state.reason : `It did not answer within ${formatDuration(timeoutMs)}.`,
    };
  } finally {
    await source.close();
  }
}

export async function probeServers(
  setup: Setup,
  timeoutMs: number,
): Promise<{ name: string; tools?: number; error?: string }[]> {
  return Promise.all(
    enabledServers(setup).map(async (server) => {
      const { tools, error } = await probe(setup, server, timeoutMs);
      return tools ? { name: server.name, tools: tools.length } : { name: server.name, error };
    }),
  );
}
