import { spawn } from "node:child_process";
import { on, once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { DatabaseSync } from "@photostructure/sqlite";
import { WebSocket } from "ws";
import { OcdtClient } from "../dist/client.js";

const COMMAND = fileURLToPath(new URL("../dist/picoclaw.js", import.meta.url));
export const TOKEN = "token-of-the-bench";

export const storeOf = (home) => join(home, "data", "picoclaw.db");

export function inStore(home, work) {
  const db = new DatabaseSync(storeOf(home), { timeout: 5000 });
  try {
    return work(db);
  } finally {
    db.close();
  }
}

async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

/** One conversation over the pico channel. `say` resolves when the turn has ended. */
async function converse(port, session) {
  const socket = new WebSocket(`ws://127.0.0.1:${port}/pico/ws?session_id=${session}`, [`token.${TOKEN}`]);
  await once(socket, "open");
  return {
    async say(content) {
      socket.send(JSON.stringify({ type: "message.send", payload: { content } }));
      for await (const [data] of on(socket, "message", { signal: AbortSignal.timeout(60_000) })) {
        const { type, payload } = JSON.parse(data);
        if (type === "error") throw new Error(payload.message);
        if (type === "turn.end") return payload;
      }
    },
    close: () => socket.close(),
  };
}

/** Runs `work` while the built gateway serves `home`. */
export async function withGateway(home, model, defaults, work) {
  const [port, debugPort] = await freePorts(2);
  const config = {
    version: 3,
    agents: { defaults: { model_name: "bench", ...defaults } },
    model_list: [
      {
        model_name: "bench",
        model: "openai/bench",
        api_base: model.url,
        api_keys: [TOKEN],
        price: { input: 1, output: 4 },
      },
    ],
    channel_list: { pico: { enabled: true, type: "pico", settings: { token: TOKEN } } },
    gateway: { host: "127.0.0.1", port },
    debug: { host: "127.0.0.1", port: debugPort, token: TOKEN },
    tools: { exec: { sandbox: "off" } },
  };
  mkdirSync(join(home, "workspace"), { recursive: true });
  writeFileSync(join(home, "config.json"), JSON.stringify(config));
  const child = spawn(process.execPath, [COMMAND, "gateway"], { env: { HOME: home, PICOCLAW_HOME: home } });
  const exited = once(child, "close");
  try {
    await new Promise((resolve, reject) => {
      let output = "";
      const heard = (text) => {
        output += text;
        if (output.includes("✓ Gateway started")) resolve();
      };
      for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", heard);
      exited.then(() => reject(new Error(`The gateway did not start:\n${output}`)));
    });
    const client = new OcdtClient({ host: "127.0.0.1", port: debugPort, token: TOKEN });
    return await work({ client, converse: (session) => converse(port, session) });
  } finally {
    child.kill("SIGTERM");
    await exited;
  }
}
