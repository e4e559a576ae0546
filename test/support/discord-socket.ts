import { WebSocketServer } from "ws";

const OP = { dispatch: 0, heartbeat: 1, identify: 2, resume: 6, invalidSession: 9, hello: 10, ack: 11 };

/** Discord's gateway: one session at a time, whose events are kept for a resume. */
export class DiscordSocket {
  heartbeatMs = 41_250;
  #session;
  #sessions = 0;

  /** `welcome` dispatches what a new session begins with. */
  constructor(platform, server, welcome) {
    this.platform = platform;
    this.welcome = welcome;
    this.server = new WebSocketServer({ noServer: true });
    server.on("upgrade", (request, socket, head) => {
      const fault = platform.noted("upgrade", "", request.url);
      socket.on("error", () => {});
      if (fault.status) socket.end(`HTTP/1.1 ${fault.status} Planted\r\n\r\n`);
      else if (fault.hang) socket.resume().on("end", () => socket.destroy());
      else this.server.handleUpgrade(request, socket, head, (client) => this.#greet(client));
    });
  }

  get live() {
    return this.#session?.client?.readyState === 1;
  }

  get intents() {
    return this.#session?.intents ?? 0;
  }

  dispatch(t, d) {
    if (!this.#session) return;
    const { frames, client } = this.#session;
    frames.push(JSON.stringify({ op: OP.dispatch, s: frames.length + 1, t, d }));
    client?.send(frames.at(-1));
  }

  /** Without a code, the line is cut. */
  drop({ code, forget = false } = {}) {
    const client = this.#session?.client;
    if (forget) this.#session = undefined;
    if (code) client?.close(code);
    else client?.terminate();
  }

  close() {
    for (const client of this.server.clients) client.terminate();
  }

  #greet(client) {
    client.on("error", () => {});
    client.on("message", (data) => this.#onFrame(client, JSON.parse(data)));
    client.on("close", (code) => {
      if (this.#session?.client === client && (code === 1000 || code === 1001)) this.#session = undefined;
    });
    client.send(JSON.stringify({ op: OP.hello, d: { heartbeat_interval: this.heartbeatMs } }));
  }

  /** A fault for `identify`, `resume` or `heartbeat` is `{ close }`, with a code, or `{ hang }`. */
  #onFrame(client, { op, d }) {
    const action = ["heartbeat", "identify", "resume"].find((name) => OP[name] === op);
    if (!action) return this.platform.violations.push(`Unknown opcode ${op}`);
    const fault = this.platform.noted(action, "", "");
    if (fault.hang) return;
    if (fault.close) return client.close(fault.close);
    if (op === OP.heartbeat) return client.send(JSON.stringify({ op: OP.ack }));
    if (d.token !== this.platform.token) return client.close(4004);
    if (op === OP.identify) {
      this.#session = { id: `session-${++this.#sessions}`, intents: d.intents, frames: [], client };
      return this.welcome(this.#session.id);
    }
    if (d.session_id !== this.#session?.id) return client.send(JSON.stringify({ op: OP.invalidSession, d: false }));
    this.#session.client = client;
    for (const frame of this.#session.frames.slice(d.seq)) client.send(frame);
    this.dispatch("RESUMED", {});
  }
}
