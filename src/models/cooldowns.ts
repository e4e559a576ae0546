import { faultsRequest, type ModelFailure } from "../run/model.ts";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;

const AFTER_FAULT = [MINUTE, 5 * MINUTE, 25 * MINUTE, HOUR];
const AFTER_BILLING = [5 * HOUR, 10 * HOUR, 20 * HOUR, 24 * HOUR];
const FORGIVEN_AFTER = 24 * HOUR;

/** For how long one key of one entry goes to the back of the line. */
export class Cooldown {
  until = 0;
  #faults = 0;
  #lastFault = 0;

  succeeded(): void {
    this.until = 0;
    this.#faults = 0;
  }

  failed({ kind, retryAfterMs }: ModelFailure, now: number): void {
    if (faultsRequest(kind) || kind === "empty") return;
    // One outage fails every request in flight, and must still count as one.
    if (now < this.until) return;
    if (now - this.#lastFault > FORGIVEN_AFTER) this.#faults = 0;
    const steps = kind === "billing" ? AFTER_BILLING : AFTER_FAULT;
    const step = steps[Math.min(this.#faults++, steps.length - 1)] ?? 0;
    this.until = now + Math.min(retryAfterMs ?? step, FORGIVEN_AFTER);
    this.#lastFault = now;
  }
}
