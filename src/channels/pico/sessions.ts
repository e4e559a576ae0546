import { ChannelError } from "../channel.ts";
import type { Connection } from "./connection.ts";
import type { Frame } from "./frames.ts";
import { chatOf } from "./inbound.ts";

/** Who is connected, and to which chat. */
export class Sessions {
  readonly #connections = new Set<Connection>();

  get connectionCount(): number {
    return this.#connections.size;
  }

  add(connection: Connection): void {
    this.#connections.add(connection);
    void connection.closed.then(() => this.#connections.delete(connection));
  }

  of(chat: string): Connection[] {
    return [...this.#connections].filter(({ open, session }) => open && chatOf(session) === chat);
  }

  expectAnyone(chat: string): void {
    if (this.of(chat).length === 0) throw new ChannelError("away", "No client is connected to the session.");
  }

  tell(chat: string, frame: Frame): void {
    for (const connection of this.of(chat)) connection.tell(frame);
  }

  /** Writes to every connection of the chat. One is enough, so that a stalled client does not hold up the others. */
  async deliver(chat: string, frame: Frame, signal: AbortSignal): Promise<void> {
    this.expectAnyone(chat);
    if (signal.aborted) throw new ChannelError("temporary", "The send was called off.");
    await new Promise<void>((resolve, reject) => {
      const stalled = (): void => reject(new ChannelError("unknown", "The client did not read the message in time."));
      const cut = (): void => reject(new ChannelError("unknown", "The connection ended during the send."));
      signal.addEventListener("abort", stalled);
      void Promise.any(this.of(chat).map((connection) => connection.write(frame)))
        .then(resolve, cut)
        .finally(() => signal.removeEventListener("abort", stalled));
    });
  }

  async close(): Promise<void> {
    await Promise.all([...this.#connections].map((connection) => connection.close()));
  }
}
