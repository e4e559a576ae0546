import type { Outbound } from "./messages.ts";

/** An aborted `signal` asks the handler to put the conversation down at once. */
export type WakeHandler = (conversation: number, signal: AbortSignal) => Promise<void>;

/** The store holds the truth and the bus says who has work, so whatever the bus loses is found again at start. */
export interface Bus {
  /** Has the conversation handled, now or at time `at`. Wake-ups merge; one sent during handling brings another. */
  wake(conversation: number, at?: number): Promise<void>;
  /** Aborts the conversation's handler, if one is running, and has it handled at once, even if no worker is free. */
  interrupt(conversation: number): Promise<void>;
  /** Handles up to `concurrency` conversations at once, and each only once at a time. The handler must not throw. */
  work(concurrency: number, handler: WakeHandler): void;
  /** Starts no more handlers, aborts those still running after `graceMs`, and resolves when all have returned. */
  stopWorking(graceMs: number): Promise<void>;
  /** Messages reach a channel's subscriber in the order of these calls. */
  publish(message: Outbound, signal: AbortSignal): Promise<void>;
  subscribe(channel: string, receive: (message: Outbound) => void): void;
}
