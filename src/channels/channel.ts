import type { Address } from "../run/principal.ts";
import type { RichText } from "../text/rich.ts";

export interface Sender {
  id: string;
  username?: string;
  name: string;
}

export interface Inbound {
  /** The account that received it, as the platform knows it. */
  bot: string;
  id: string;
  from: Address;
  chatKind: "direct" | "group";
  sender: Sender;
  text: string;
}

export type ChannelStatus =
  | { state: "starting" | "up" }
  /** `failed` will not pass without the operator. */
  | { state: "down" | "failed"; reason: string };

export interface Link {
  /** Resolves once the message is stored. Acknowledge it to the platform after that, and not if it rejects. */
  receive(message: Inbound): Promise<void>;
  report(status: ChannelStatus): void;
}

/** Messages a second; 0 is no limit. */
export interface Pace {
  overall: number;
  perChat(chat: string): number;
}

export type SendKind = "answer" | "notice";

/** An adapter translates and nothing more. Its calls try once, and fail with a ChannelError. */
export interface Channel {
  readonly name: string;
  readonly type: string;
  /** As `sizeOf` counts. */
  readonly maxLength: number;
  readonly pace: Pace;
  /** Runs until aborted, or until it has reported `failed`. */
  listen(link: Link, signal: AbortSignal): Promise<void>;
  /** Resolves with the message's id. A notice makes no sound. */
  send(to: Address, text: RichText, kind: SendKind, signal: AbortSignal): Promise<string>;
  /** An edit that changes nothing succeeds. */
  edit(to: Address, id: string, text: RichText, signal: AbortSignal): Promise<void>;
  readonly typing?: { everyMs: number; show(to: Address, signal: AbortSignal): Promise<void> };
}

export type ChannelFailure =
  /** It did not happen, and may work later. */
  | "temporary"
  /** It may have happened. */
  | "unknown"
  /** The markup was refused; plain text may work. */
  | "markup"
  | "permanent";

export class ChannelError extends Error {
  constructor(
    readonly failure: ChannelFailure,
    message: string,
    /** Set when the platform has asked for a pause. */
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }
}
