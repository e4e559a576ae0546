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

export interface McpOptions extends Surroundings, Pick<ToolOptions, "saves"> {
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
  #built = new WeakMap<readonly Listed[], Tool[]>();
  readonly #discovery: boolean;
  #warnedOfMany = false;
  #timer?: NodeJS.Timeout;

  private constructor(
    public servers: readonly Server[],
    private options: McpOptions & ToolOptions,
  ) {
    const { settings, log } = options;
    this.#search = searchTools(settings.discovery);
    const { enabled, use_bm25, use_regex, ttl } = settings.discovery;
    this.#discovery = enabled && (use_bm25 || use_regex);
    if (enabled && !this.#discovery)
      log.warn("tools.mcp.discovery has neither use_bm25 nor use_regex, so no tool is hidden.");
    if (this.#discovery && ttl === 1)
      log.warn("tools.mcp.discovery.ttl is 1, which the search itself uses up. Raise it.");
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

  /** Starts connecting one more. No turn waits for it. */
  async add(config: McpServerConfig): Promise<Server> {
    const server = new Server(config.name, await targetOf(config, this.options), this.options);
    const { servers, names } = this.options;
    this.options = { ...this.options, servers: [...servers, config], names: [...names, config.name] };
    this.servers = [...this.servers, server];
    // Another server's tool may have to give way to the new name.
    this.#built = new WeakMap();
    return server;
  }

  /** Its name stays taken, so that no other server's tool comes to be called as one of its own was. */
  async remove(name: string): Promise<void> {
    const server = this.servers.find((each) => each.name === name);
    this.options = { ...this.options, servers: this.options.servers.filter((each) => each.name !== name) };
    this.servers = this.servers.filter((each) => each !== server);
    await server?.close();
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

  offer(
    names?: readonly string[],
    allows: (tool: string) => boolean = () => true,
    room = Number.POSITIVE_INFINITY,
  ): Offer {
    const wanted = names?.map((name) => name.toLowerCase());
    const tools = new Map<string, Tool>();
    const lines: string[] = [];
    const groups = this.servers.flatMap((server) => {
      const { name, state } = server;
      if (wanted && !wanted.includes(name.toLowerCase())) return [];
      if (state.is === "connecting")
        lines.push(`The MCP server ${name} is still connecting, so its tools are missing.`);
      if (state.is === "down") lines.push(`The MCP server ${name} is down, so its tools are missing. ${state.reason}`);
      const own = this.toolsOf(server).filter(
        (tool) => allows(tool.name) && !tools.has(tool.name) && tools.set(tool.name, tool),
      );
      return own.length > 0 ? [{ name, own }] : [];
    });
    const tooMany = this.#tooMany(groups.flatMap(({ name, own }) => (this.#hides(name) ? [] : own)).length, room);
    const hiding = groups.filter(({ name }) => tooMany || this.#hides(name));
    const hidden = hiding.flatMap(({ own }) => own.map(({ name }) => name));
    const deferred = hiding.map(({ name, own }) => `${name} (${counted(own.length, "tool")})`);
    if (hidden.length === 0) return { tools: [...tools.values()], hidden, note: lines.join("\n") };
    const how = this.#search.map(({ name }) => name).join(" or ");
    const note = `These MCP servers have tools that are hidden until you find them with ${how}: ${deferred.join(", ")}. Search before you say that something cannot be done, and again if a tool that you found has gone.`;
    return { tools: [...this.#search, ...tools.values()], hidden, note: [note, ...lines].join("\n") };
  }

  all(): Tool[] {
    return [...this.#search, ...this.servers.flatMap((server) => this.toolsOf(server))];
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

  #tooMany(shown: number, room: number): boolean {
    if (shown <= room) return false;
    if (!this.#warnedOfMany)
      this.options.log.warn(
        `${shown} MCP tools are more than providers take, so they are hidden until a search finds them.`,
      );
    this.#warnedOfMany = true;
    return true;
  }

  #hides(server: string): boolean {
    return this.#discovery && this.options.servers.find(({ name }) => name === server)?.deferred !== false;
  }
}
