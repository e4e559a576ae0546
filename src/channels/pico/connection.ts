import type { Duplex } from "node:stream";
import type { WebSocket } from "ws";
import type { ChannelConfig } from "../../config/channels.ts";
import type { Frame } from "./frames.ts";

/** A client that is further behind than this has stopped reading. */
const MAX_BUFFERED_BYTES = 8 * 2 ** 20;
const GOING_AWAY = 1001;
const CLOSE_WAIT_MS = 1000;

/** One client's socket, which is cut when the client falls silent or behind. */
export class Connection {
  readonly closed: Promise<void>;
  #typing = false;

  constructor(
    readonly session: string,
    private readonly socket: WebSocket,
    wire: Duplex,
    { ping_interval, read_timeout }: ChannelConfig<"pico">["settings"],
  ) {
    // A quiet client shows life only by its pongs, so it must be asked well within the timeout.
    const pings = setInterval(() => socket.ping(), Math.min(ping_interval, read_timeout / 2) * 1000);
    const silence = setTimeout(() => socket.terminate(), read_timeout * 1000);
    // Bytes count, and not frames: a large image on a slow line holds up the pongs behind it.
    wire.on("data", () => silence.refresh());
    // After a breach of the protocol, ws itself closes the socket with the code that says which.
    socket.on("error", () => {});
    this.closed = new Promise((resolve) => {
      socket.on("close", () => {
        clearInterval(pings);
        clearTimeout(silence);
        resolve();
      });
    });
  }

  get open(): boolean {
    return this.socket.readyState === this.socket.OPEN;
  }

  /** Resolves once the frame has left this process, and rejects if the socket ends first. */
  write(frame: Frame): Promise<void> {
    if (this.socket.bufferedAmount > MAX_BUFFERED_BYTES) this.socket.terminate();
    const json = JSON.stringify({ ...frame, session_id: this.session, timestamp: Date.now() });
    return new Promise((resolve, reject) => {
      // Node reports no error for a write that was under way when its socket was destroyed.
      this.socket.send(json, (error) => (error || !this.open ? reject(error) : resolve()));
    });
  }

  /** For a frame that is of no use later. */
  tell(frame: Frame): void {
    this.write(frame).catch(() => {});
  }

  setTyping(typing: boolean): void {
    if (typing !== this.#typing) this.tell({ type: typing ? "typing.start" : "typing.stop" });
    this.#typing = typing;
  }

  async close(): Promise<void> {
    this.socket.close(GOING_AWAY, "The gateway is stopping.");
    const patience = setTimeout(() => this.socket.terminate(), CLOSE_WAIT_MS);
    await this.closed;
    clearTimeout(patience);
  }
}
