import { once } from "node:events";
import { WebSocket } from "ws";
import { eventually } from "./http.ts";

export const PICO_TOKEN = "pico-test-token";

/** A client of the pico protocol, which keeps every frame that it gets. */
export class PicoClient {
  frames = [];

  /**
   * `address` is `host:port`. A `token` or `session` of null is left out, and other options go to `ws`.
   * A refused handshake rejects with an error that has its `status`.
   */
  static async connect(address, { token = PICO_TOKEN, session = "s1", query, protocols, path, ...options } = {}) {
    const search = new URLSearchParams({ ...(session !== null && { session_id: session }), ...query });
    const headers = token === null ? {} : { authorization: `Bearer ${token}` };
    const socket = new WebSocket(`ws://${address}${path ?? "/pico/ws"}?${search}`, protocols, { headers, ...options });
    const client = new PicoClient(socket);
    await new Promise((resolve, reject) => {
      socket.on("open", resolve).on("error", reject);
      socket.on("unexpected-response", (_request, { statusCode: status }) => {
        reject(Object.assign(new Error(`The handshake was refused with ${status}.`), { status }));
        socket.terminate();
      });
    });
    return client;
  }

  constructor(socket) {
    this.socket = socket;
    /** Resolves with the close code. */
    this.closed = new Promise((resolve) => socket.on("close", resolve));
    socket.on("message", (data) => this.frames.push(JSON.parse(data)));
  }

  /** A string goes as it is. */
  send(frame) {
    this.socket.send(typeof frame === "string" ? frame : JSON.stringify(frame));
  }

  say(content, { id, ...payload } = {}) {
    this.send({ type: "message.send", id, payload: { content, ...payload } });
  }

  payloadsOf(type) {
    return this.frames.filter((frame) => frame.type === type).map(({ payload }) => payload);
  }

  /** Waits for `count` frames of a type, and resolves with the payloads of all of that type. */
  got(type, count = 1) {
    return eventually(() => {
      const payloads = this.payloadsOf(type);
      if (payloads.length < count) throw new Error(`Not ${count} of ${type} in ${JSON.stringify(this.frames)}`);
      return payloads;
    });
  }

  /** Resolves once the server has read all that was sent, and all that it wrote before that has arrived. */
  async settled() {
    this.socket.ping();
    await once(this.socket, "pong");
  }

  /** The messages as a client should show them: one for each id, as last updated, less those that were deleted. */
  get messages() {
    const shown = new Map();
    for (const { type, payload } of this.frames) {
      if (type === "message.delete") shown.delete(payload.message_id);
      else if (type === "message.create" || type.endsWith(".update")) shown.set(payload.message_id, payload);
    }
    return [...shown.values()];
  }

  close() {
    this.socket.close();
    return this.closed;
  }
}
