import { EventEmitter, once } from "node:events";
import { WebSocketServer } from "ws";

const RETRIES = 3;

/** Socket Mode: tickets, the greeting, envelopes and their acknowledgements. */
export class SocketMode {
  /** Every envelope that was raised, each `{ type, payload, tries, acked }`. */
  envelopes = [];
  connections = 0;
  /** How long an event may go unacknowledged before it is sent again. */
  ackMs = 3000;
  /** Whether an event waits for a connection, as in a short outage, or is lost, as in a long one. */
  keepsEvents = true;
  greets = true;
  #socket;
  #tickets = new Set();
  #pending = new Map();
  #greetings = new EventEmitter().setMaxListeners(0);
  #server;
  #violations;

  constructor(server, violations) {
    this.#violations = violations;
    this.#server = new WebSocketServer({ server, verifyClient: ({ req }) => this.#tickets.delete(req.url) });
    this.#server.on("connection", (socket) => this.#accept(socket));
  }

  /** The path for one connection. */
  ticket() {
    const path = `/link/?ticket=${crypto.randomUUID()}`;
    this.#tickets.add(path);
    return path;
  }

  get isConnected() {
    return this.#socket !== undefined;
  }

  async connected() {
    if (!this.isConnected) await once(this.#greetings, "hello");
  }

  /** Returns the envelope, whose `answer` resolves with the payload of its acknowledgement. Only events are repeated. */
  raise(type, payload, tries = 0) {
    const envelope = { id: crypto.randomUUID(), type, payload, tries, acked: false };
    envelope.answer = new Promise((resolve) => {
      envelope.resolve = resolve;
    });
    this.envelopes.push(envelope);
    this.#pending.set(envelope.id, envelope);
    this.#deliver(envelope);
    return envelope;
  }

  sendFrame(text) {
    this.#socket.send(text);
  }

  /** Asks for a new connection, as Slack does every few hours. */
  refresh() {
    this.sendFrame(JSON.stringify({ type: "disconnect", reason: "refresh_requested" }));
    this.#socket = undefined;
  }

  drop() {
    this.#socket = undefined;
    for (const socket of this.#server.clients) socket.terminate();
  }

  close() {
    for (const { timer } of this.#pending.values()) clearTimeout(timer);
    this.drop();
    this.#server.close();
  }

  #deliver(envelope) {
    const { id, type, payload, tries } = envelope;
    const isEvent = type === "events_api";
    clearTimeout(envelope.timer);
    if (tries > (isEvent ? RETRIES : 0) || !(this.#socket || this.keepsEvents)) return this.#pending.delete(id);
    if (!this.#socket) return;
    const retry = isEvent && { retry_attempt: tries, retry_reason: tries > 0 ? "timeout" : "" };
    this.sendFrame(JSON.stringify({ envelope_id: id, type, payload, accepts_response_payload: !isEvent, ...retry }));
    envelope.tries++;
    if (isEvent) envelope.timer = setTimeout(() => this.#deliver(envelope), this.ackMs).unref();
  }

  #accept(socket) {
    this.connections++;
    if (!this.greets) return socket.close();
    this.#socket = socket;
    socket.on("error", () => socket.terminate());
    socket.on("close", () => {
      if (this.#socket === socket) this.#socket = undefined;
    });
    socket.on("message", (data) => this.#acknowledge(JSON.parse(data)));
    this.sendFrame(JSON.stringify({ type: "hello", num_connections: 1 }));
    for (const envelope of this.#pending.values()) {
      if (this.keepsEvents) this.#deliver(envelope);
      else this.#pending.delete(envelope.id) && clearTimeout(envelope.timer);
    }
    this.#greetings.emit("hello");
  }

  #acknowledge({ envelope_id, payload = {} }) {
    const envelope = this.envelopes.findLast(({ id }) => id === envelope_id);
    if (!envelope) return this.#violations.push(`ack: no envelope ${envelope_id}`);
    if (envelope.type === "events_api" && Object.keys(payload).length > 0) {
      this.#violations.push("ack: an event takes no payload");
    }
    clearTimeout(envelope.timer);
    this.#pending.delete(envelope_id);
    envelope.acked = true;
    envelope.resolve(payload);
  }
}
