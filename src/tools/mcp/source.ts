import type { Config } from "../../config/schema.ts";
import type { McpServerConfig } from "../../config/tools.ts";
import type { Offer, Tool, ToolSource } from "../../run/tool.ts";
import { counted } from "../../text/amounts.ts";
import type { Listed } from "./listing.ts";
import { toolName } from "./names.ts";
import { searchTools } from "./search.ts";
import { type Log, Server } from "./server.ts";
import { type Surroundings, targetOf } from "./target.ts";
import { type ToolOptions, toolOf } from "./tool.ts";

export interface McpOptions extends Surroundings {
  settings: Config["tools"]["mcp"];
  /** Those to connect. */
  servers: readonly McpServerConfig[];
  /** The names of all that are configured. */
  names: readonly string[];
  version: string;
  log: Log;
}

export class McpSource implements ToolSource {
  readonly #search: Tool[];
  readonly #settled: Promise<unknown>;
  readonly #built = new WeakMap<readonly Listed[], Tool[]>();
  #timer?: NodeJS.Timeout;

  private constructor(
    readonly servers: readonly Server[],
    private readonly options: McpOptions & ToolOptions,
  ) {
    const { settings, log } = options;
    this.#search = searchTools(settings.discovery);
    if (settings.discovery.enabled && this.#search.length === 0)
      log.warn("tools.mcp.discovery has neither use_bm25 nor use_regex, so no tool is hidden.");
    const late = new Promise((resolve) => {
      this.#timer = setTimeout(resolve, settings.connect_wait_seconds * 1000);
    });
    this.#settled = Promise.race([late, Promise.all(servers.map(({ tried }) => tried))]).then(() => {
      clearTimeout(this.#timer);
      for (const { name, state } of servers) {
        if (state.is === "connecting" && this.#timer) log.warn("MCP server is still connecting", { server: name });
      }
    });
  }

  /** Resolves once the servers' secrets are known to the masker, and before any has connected. */
  static async start(given: McpOptions): Promise<McpSource> {
    const { timeout_seconds, max_inline_text_chars } = given.settings;
    const options = { ...given, callMs: timeout_seconds * 1000, maxInline: max_inline_text_chars };
    const targets = await Promise.all(
      given.servers.map(async (each) => [each.name, await targetOf(each, given)] as const),
    );
    return new McpSource(
      targets.map(([name, target]) => new Server(name, target, options)),
      options,
    );
  }

  settled(signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const done = (): void => {
        signal.removeEventListener("abort", done);
        resolve();
      };
      signal.addEventListener("abort", done);
      if (signal.aborted) done();
      void this.#settled.then(done);
    });
  }

  offer(names?: readonly string[]): Offer {
    const wanted = names?.map((name) => name.toLowerCase());
    const tools = new Map<string, Tool>();
    const hidden: string[] = [];
    const deferred: string[] = [];
    const lines: string[] = [];
    for (const server of this.servers) {
      const { name, state } = server;
      if (wanted && !wanted.includes(name.toLowerCase())) continue;
      if (state.is === "connecting")
        lines.push(`The MCP server ${name} is still connecting, so its tools are missing.`);
      if (state.is === "down") lines.push(`The MCP server ${name} is down, so its tools are missing. ${state.reason}`);
      const own = this.toolsOf(server).filter((tool) => !tools.has(tool.name) && tools.set(tool.name, tool));
      if (own.length === 0 || !this.#hides(name)) continue;
      hidden.push(...own.map((tool) => tool.name));
      deferred.push(`${name} (${counted(own.length, "tool")})`);
    }
    if (hidden.length === 0) return { tools: [...tools.values()], hidden, note: lines.join("\n") };
    const how = this.#search.map(({ name }) => name).join(" or ");
    const note = `These MCP servers have tools that are hidden until you find them with ${how}: ${deferred.join(", ")}. Search before you say that something cannot be done, and again if a tool that you found has gone.`;
    return { tools: [...this.#search, ...tools.values()], hidden, note: [note, ...lines].join("\n") };
  }

  toolsOf(server: Server): Tool[] {
    if (server.state.is !== "up") return [];
    const listed = server.state.tools;
    const known = this.#built.get(listed);
    if (known) return known;
    const siblings = listed.map(({ name }) => name);
    const tools = listed.map((tool) =>
      toolOf(toolName(server.name, tool.name, this.options.names, siblings), tool, server, this.options),
    );
    this.#built.set(listed, tools);
    return tools;
  }

  async close(): Promise<void> {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    await Promise.all(this.servers.map((server) => server.close()));
  }

  #hides(server: string): boolean {
    return this.#search.length > 0 && this.options.servers.find(({ name }) => name === server)?.deferred !== false;
  }
}
