import type { ChannelStatus } from "../channels/link.ts";
import type { Logger } from "../log/logger.ts";
import type { Masker } from "../text/mask.ts";

/** What each channel last said of itself. Changes are logged; repeats are not. */
export class Statuses {
  readonly #statuses: Map<string, ChannelStatus>;
  readonly #connections = new Map<string, ChannelStatus>();
  readonly #refusals = new Map<string, string | undefined>();
  #allReported?: () => void;

  /** Resolves once every channel has tried to connect. */
  readonly reported: Promise<void>;

  constructor(
    channels: readonly string[],
    private readonly log: Logger,
    private readonly masker: Masker,
  ) {
    this.#statuses = new Map(channels.map((name) => [name, { state: "starting" }]));
    this.reported = new Promise((resolve) => {
      this.#allReported = resolve;
    });
    this.#checkReported();
  }

  get all(): Record<string, ChannelStatus> {
    return Object.fromEntries(this.#statuses);
  }

  set(channel: string, reported: ChannelStatus): void {
    this.#connections.set(channel, reported);
    this.#update(channel);
  }

  /** A socket can stay open after the token for sending has been revoked. */
  setRefusal(channel: string, reason: string | undefined): void {
    if (this.#refusals.get(channel) === reason) return;
    this.#refusals.set(channel, reason);
    this.#update(channel);
  }

  #update(channel: string): void {
    const connection = this.#connections.get(channel) ?? { state: "starting" };
    const reason = this.#refusals.get(channel);
    const reported: ChannelStatus = reason && connection.state === "up" ? { state: "down", reason } : connection;
    const status = "reason" in reported ? { ...reported, reason: this.masker.redact(reported.reason) } : reported;
    if (JSON.stringify(status) === JSON.stringify(this.#statuses.get(channel))) return;
    this.#statuses.set(channel, status);
    if (status.state === "standby") this.log.info("Channel stands by, while another process may have it", { channel });
    else if (!("reason" in status)) this.log.info("Channel is up", { channel });
    else if (status.state === "down")
      this.log.warn(`Channel is down and will be tried again. ${status.reason}`, { channel });
    else this.log.error(`Channel has stopped. ${status.reason}`, { channel });
    this.#checkReported();
  }

  #checkReported(): void {
    if ([...this.#statuses.values()].every(({ state }) => state !== "starting")) this.#allReported?.();
  }
}
