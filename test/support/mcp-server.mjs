// A stdio MCP server with planted faults. Its first argument is a folder through which a test steers it:
//   hold    while it exists, the handshake is not answered
//   broken  while it exists, the server exits at start
//   tools   JSON that replaces the list of tools
// It appends its pid to `pids`, and each call and cancellation to `calls`.
import { spawn } from "node:child_process";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const file = (name) => join(process.argv[2], name);
const note = (name, line) => appendFileSync(file(name), `${line}\n`);
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const text = (words) => ({ content: [{ type: "text", text: words }] });
const never = () => new Promise(() => {});

note("pids", process.pid);
if (existsSync(file("broken"))) throw new Error(`no licence for ${process.env.API_TOKEN} in process ${process.pid}`);
console.log('Starting up\n{"level":"info"}');
console.error("\u001b[32mlistening\u001b[0m");

const behaviours = {
  reply: (result) => result,
  env: () => text(JSON.stringify(process.env)),
  crash: () => process.exit(3),
  hang: never,
  freeze() {
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0);
  },
  refuse() {
    throw { code: -32602, message: "No such city" };
  },
  announce() {
    send({ method: "notifications/tools/list_changed" });
    return text("announced");
  },
  /** From here on, neither it nor its child leaves when asked. */
  dig_in() {
    const stay = 'process.on("SIGTERM", () => {}); setInterval(() => {}, 1000)';
    note("pids", spawn(process.execPath, ["-e", stay], { stdio: "ignore" }).pid);
    process.on("SIGTERM", () => {});
    return text("dug in");
  },
};

const methods = {
  async initialize({ protocolVersion }) {
    while (existsSync(file("hold"))) await sleep(20);
    return { protocolVersion, capabilities: { tools: { listChanged: true } }, serverInfo: { name: "t", version: "1" } };
  },
  ping: () => ({}),
  "tools/list"({ cursor = "0" } = {}) {
    const all = existsSync(file("tools"))
      ? JSON.parse(readFileSync(file("tools"), "utf8"))
      : Object.keys(behaviours).map((name) => ({ name, inputSchema: { type: "object" } }));
    const end = Number(cursor) + 3;
    return { tools: all.slice(Number(cursor), end), nextCursor: end < all.length ? String(end) : undefined };
  },
  "tools/call"({ name, arguments: args }) {
    note("calls", name);
    return behaviours[name]?.(args) ?? text(`${name} got ${JSON.stringify(args)}`);
  },
};

createInterface(process.stdin).on("line", async (line) => {
  const { id, method, params } = JSON.parse(line);
  if (method === "notifications/cancelled") note("calls", "(cancelled)");
  if (id === undefined) return;
  try {
    send({ id, result: await methods[method](params) });
  } catch (error) {
    send({ id, error });
  }
});
