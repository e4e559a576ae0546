import { randomUUID } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { onTestFinished } from "vitest";
import { mcpOf } from "../../src/cli/mcp/source.ts";
import { loadConfig } from "../../src/config/load.ts";
import { createLogger } from "../../src/log/logger.ts";
import { Masker } from "../../src/text/mask.ts";
import { writeTo } from "./harness.ts";
import { sendJson, serve } from "./http.ts";

const reference = (name, file = "index.js") =>
  resolve(`node_modules/@modelcontextprotocol/server-${name}/dist/${file}`);
const node = (...args) => ({ enabled: true, command: process.execPath, args });

export const everything = () => node(reference("everything"), "stdio");
export const filesystem = (folder) => node(reference("filesystem"), folder);

/** Steers mcp-server.mjs. */
export class Planted {
  constructor(parent, name = "planted") {
    this.folder = join(parent, name);
    mkdirSync(this.folder, { recursive: true });
    this.entry = node(resolve("test/support/mcp-server.mjs"), this.folder);
  }

  set(name, value = "") {
    writeTo(join(this.folder, name), JSON.stringify(value));
    return this;
  }

  unset(name) {
    rmSync(join(this.folder, name));
  }

  lines(name) {
    const path = join(this.folder, name);
    return existsSync(path) ? readFileSync(path, "utf8").split("\n").filter(Boolean) : [];
  }

  get pids() {
    return this.lines("pids").map(Number);
  }
}

/** The reference server behind a front of ours, since its own listens on every interface. */
export async function everythingOverHttp({ port, authorization, stream = true } = {}) {
  const main = reference("everything", "server/index.js");
  const { createServer } = await import(pathToFileURL(main).href);
  const sdk = createRequire(main)("@modelcontextprotocol/sdk/server/streamableHttp.js");
  const front = { sessions: new Map(), opened: 0, calls: [], unknownStatus: 404, fault: undefined };
  const { url, close } = await serve(
    async (request, raw, response) => {
      const body = raw ? JSON.parse(raw) : undefined;
      const id = request.headers["mcp-session-id"];
      if (request.headers.authorization !== authorization) return sendJson(response, 401, { error: "Who are you?" });
      if (request.method === "GET" && !stream) return sendJson(response, 405, {});
      if (id && !front.sessions.has(id))
        return sendJson(response, front.unknownStatus, { error: { message: "No valid session ID provided" } });
      if (body?.method === "tools/call") {
        front.calls.push(body.params.name);
        if (front.fault) return front.fault(response);
      }
      if (id) return front.sessions.get(id).handleRequest(request, response, body);
      const { server, cleanup } = createServer();
      const transport = new sdk.StreamableHTTPServerTransport({
        sessionIdGenerator: randomUUID,
        onsessioninitialized: (session) => front.sessions.set(session, transport),
        onsessionclosed: (session) => front.sessions.delete(session),
      });
      front.opened++;
      onClose.push(cleanup);
      await server.connect(transport);
      await transport.handleRequest(request, response, body);
    },
    { port },
  );
  const onClose = [close];
  const stop = () => {
    for (const end of onClose) end();
  };
  onTestFinished(stop);
  return Object.assign(front, { entry: { enabled: true, url: `${url}/mcp` }, stop });
}

/** The source that a gateway would have under these settings, once it has settled. */
export async function connected(folder, servers, settings = {}, variables = {}) {
  const mcp = { enabled: true, connect_wait_seconds: 60, servers, ...settings };
  writeTo(join(folder, "config.json"), JSON.stringify({ tools: { mcp } }));
  const loaded = await loadConfig({ PICOCLAW_HOME: folder, PATH: process.env.PATH, ...variables });
  const masker = new Masker(loaded.secrets);
  const logged = [];
  const write = (line) => logged.push(JSON.parse(line));
  const source = await mcpOf({
    ...loaded,
    masker,
    log: createLogger({ level: "debug", format: "json", masker, write }),
  });
  onTestFinished(() => source.close());
  const { signal } = new AbortController();
  await source.settled(signal);
  const root = join(folder, "workspace");
  mkdirSync(root, { recursive: true });
  const tool = (name) => source.offer().tools.find((each) => each.name === name);
  const run = (found, args = {}, more = {}) => {
    const { tools, hidden } = source.offer();
    const context = { root, signal, redact: masker.redact, hidden: tools.filter(({ name }) => hidden.includes(name)) };
    return found.run(args, { ...context, ...more });
  };
  return {
    ...{ source, root, masker, logged, tool, run },
    use: (name, args, more) => run(tool(name), args, more),
    names: () => source.offer().tools.map(({ name }) => name),
    warnings: () => logged.filter(({ level }) => level === "warn"),
  };
}
