import type { IncomingMessage, ServerResponse } from "node:http";
import type { Duplex } from "node:stream";
import type { RunEnded } from "../run/events.ts";
import type { ToolOutcome } from "../run/messages.ts";
import type { Address } from "../run/principal.ts";
import type { RichText } from "../text/rich.ts";
import type { Link } from "./link.ts";

/** Messages a second; 0 is no limit. */
export interface Pace {
  overall: number;
  perChat(chat: string): number;
}

export interface Button {
  label: string;
  /** Comes back in a press. At most 64 ASCII characters. */
  data: string;
  style?: "primary" | "danger";
}

/** A tool call as a `structured` client gets it. The arguments are masked and cut, so they may not parse. */
export interface ShownCall {
  id: string;
  name: string;
  arguments: string;
  result?: { outcome: ToolOutcome; durationMs?: number; reason?: string };
}

export interface Content {
  text: RichText;
  /** An edit without them removes those that were there. A platform with no buttons leaves them out. */
  buttons?: readonly Button[];
  /** What `text` was made from, for a `structured` client. */
  source?: { markdown: string } | { calls: readonly ShownCall[] };
}

export interface Post extends Content {
  /** Only an answer makes a sound or quotes. A placeholder stands in until there is something to show. */
  kind: "answer" | "notice" | "placeholder";
  /** The same on every try of one message, across restarts too. */
  key: string;
}

export interface Upload {
  name: string;
  bytes: Uint8Array;
  key: string;
}

export interface Files {
  readonly maxDownload: number;
  readonly maxUpload: number;
  /** The content behind an inbound file's `ref`. The caller counts the bytes, and stops reading when there are too many. */
  download(ref: string, signal: AbortSignal): Promise<AsyncIterable<Uint8Array>>;
  /** Resolves with an id for the message or the file. */
  upload(to: Address, file: Upload, signal: AbortSignal): Promise<string>;
}

/** Routes on the gateway's own port. */
export interface Endpoint {
  /** Every path that begins with this is the channel's. */
  readonly prefix: string;
  /** Whether the request carries this channel's token. It tells apart several channels under one prefix. */
  admits(request: IncomingMessage): boolean;
  serve(request: IncomingMessage, response: ServerResponse): void;
  upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): void;
}

/** A command's reply ends a turn too, and has no run. */
export interface TurnEnd {
  run?: string;
  status: RunEnded["status"];
}

/**
 * An adapter translates and nothing more. Its calls try once, end soon after their signal aborts, and fail with a
 * ChannelError. They ping nobody and unfurl no link. They may come before `listen` has connected.
 */
export interface Channel {
  readonly name: string;
  readonly type: string;
  readonly maxLength: number;
  /** What the text comes to against `maxLength`, where markup counts. Without it, `sizeOf` is the measure. */
  measure?(text: RichText): number;
  readonly pace: Pace;
  /** For how long a second send with the same key yields the first message, and no new one. */
  readonly dedupesForMs?: number;
  /** Set where the platform's own client keeps `/` for itself, so that people must type this. */
  readonly commandPrefix?: "!";
  /** The client is a program. It gets each tool call as data, whether feedback is on or not. */
  readonly structured?: { turnEnded(to: Address, end: TurnEnd): void };
  /** Runs until aborted, or until it has reported `failed`. Sends must go on working after it returns. */
  listen(link: Link, signal: AbortSignal): Promise<void>;
  /** Resolves with the message's id. */
  send(to: Address, post: Post, signal: AbortSignal): Promise<string>;
  /** An edit that changes nothing succeeds. */
  edit(to: Address, id: string, content: Content, signal: AbortSignal): Promise<void>;
  /** Removing a message that is gone succeeds. */
  remove?(to: Address, id: string, signal: AbortSignal): Promise<void>;
  /** The chat in which to reach one person alone. */
  directChat?(user: string, signal: AbortSignal): Promise<string>;
  readonly typing?: {
    everyMs: number;
    show(to: Address, signal: AbortSignal): Promise<void>;
    /** Where it does not lapse by itself. */
    hide?(to: Address): void;
  };
  readonly files?: Files;
  readonly endpoint?: Endpoint;
  /** Called last, after the final send. */
  close?(): Promise<void>;
}

export type ChannelFailure =
  /** It did not happen, and may work later. */
  | "temporary"
  /** It may have happened. */
  | "unknown"
  /** The markup was refused; plain text may work. */
  | "markup"
  /** Nobody is connected to that chat. The adapter calls `returned` when someone is. */
  | "away"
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

/** No call can work. Temporary all the same: answers keep until the operator has mended the token. */
export class TokenRefused extends ChannelError {
  constructor(message: string) {
    super("temporary", message);
  }
}
