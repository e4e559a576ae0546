import {
  DefaultWebSocketManagerOptions,
  type SessionInfo,
  WebSocketShard,
  type WebSocketShardDestroyOptions,
  WebSocketShardDestroyRecovery,
  WebSocketShardEvents,
} from "@discordjs/ws";
import {
  type APIGatewayBotInfo,
  GatewayCloseCodes,
  type GatewayDispatchPayload,
  GatewayIntentBits as Intent,
} from "discord.js";
import type { WebSocket } from "ws";
import { codeOf, messageOf } from "../../text/errors.ts";

const INTENTS = Intent.Guilds | Intent.GuildMessages | Intent.DirectMessages | Intent.MessageContent;
const READY_WITHIN_MS = 30_000;
/** How long a closing handshake may take. On a dead line the library would wait for half a minute. */
const GOODBYE_MS = 1000;
/** Closing with 1000 ends the session, and any code of our own keeps it. */
const CLOSE = { normal: 1000, keepSession: 4200 };
const SESSION_OVER: readonly number[] = [
  CLOSE.normal,
  GatewayCloseCodes.NotAuthenticated,
  GatewayCloseCodes.InvalidSeq,
  GatewayCloseCodes.SessionTimedOut,
];

/** Neither may throw. */
export interface Hearer {
  onEvent(event: GatewayDispatchPayload): void;
  /** Discord has answered a heartbeat, and has no events left to replay. */
  onHeartbeat(): void;
}

export interface Ending {
  reason: string;
  /** Set if the other side closed the socket. */
  code?: number;
  /** Set if it can be resumed. */
  session?: SessionInfo;
}

/**
 * One socket, from its opening to its end. discord.js's Client cannot be told how to reconnect: it tries every half
 * second for ever, even after it was destroyed. So we take the layer beneath it, which also caches nothing.
 */
export class Connection extends WebSocketShard {
  readonly #held: { session?: SessionInfo };
  #end: (reason: string, resumable: boolean, code?: number) => void = () => {};

  constructor(token: string, gatewayInformation: APIGatewayBotInfo, session?: SessionInfo) {
    const held = { session };
    super(
      {
        options: { ...DefaultWebSocketManagerOptions, token, intents: INTENTS, gatewayInformation, shardCount: 1 },
        retrieveSessionInfo: () => held.session ?? null,
        updateSessionInfo(_shard, update) {
          if (update) held.session = update;
        },
        waitForIdentify: async () => {},
      },
      0,
    );
    this.#held = held;
  }

  async run({ onEvent, onHeartbeat }: Hearer, stop: AbortSignal): Promise<Ending> {
    const ended = new Promise<{ reason: string; resumable: boolean; code?: number }>((resolve) => {
      this.#end = (reason, resumable, code) => resolve({ reason, resumable, code });
    });
    const onStop = (): void => this.#end("stopped", false);
    const deadline = setTimeout(() => this.#end("no session was opened in time", true), READY_WITHIN_MS);
    stop.addEventListener("abort", onStop);
    const opened = (): void => {
      clearTimeout(deadline);
      this.on(WebSocketShardEvents.HeartbeatComplete, onHeartbeat);
    };
    this.once(WebSocketShardEvents.Ready, opened);
    this.once(WebSocketShardEvents.Resumed, opened);
    this.on(WebSocketShardEvents.Dispatch, ({ data }) => onEvent(data));
    this.on(WebSocketShardEvents.Error, ({ error }) => this.#end(codeOf(error) ?? messageOf(error), true));
    this.on(WebSocketShardEvents.Closed, ({ code }) => this.#end(`code ${code}`, !SESSION_OVER.includes(code), code));
    // It rejects only after an error event.
    this.connect().catch(() => {});

    const { resumable, ...ending } = await ended;
    clearTimeout(deadline);
    stop.removeEventListener("abort", onStop);
    await this.#close(resumable ? CLOSE.keepSession : CLOSE.normal);
    return { ...ending, session: resumable ? this.#held.session : undefined };
  }

  /** The library calls this to reconnect, as after a missed heartbeat. That decision is passed to `run`'s caller. */
  override async destroy({ reason = "closed", recover }: WebSocketShardDestroyOptions = {}): Promise<void> {
    this.#end(reason.toLowerCase(), recover === WebSocketShardDestroyRecovery.Resume);
  }

  async #close(code: number): Promise<void> {
    // The library abandons a socket that is still opening, with no listener for its error, which would end the process.
    const socket: WebSocket | null = Reflect.get(this, "connection");
    socket?.on("error", () => {});
    const patience = setTimeout(() => socket?.terminate(), GOODBYE_MS);
    await super.destroy({ code });
    clearTimeout(patience);
    socket?.terminate();
  }
}
