import type { RunEnded } from "./events.ts";

/** Thrown by a model or a tool, before it has done anything, to end the run. The message is what the person is told. */
export class Halt extends Error {
  constructor(
    readonly reason: RunEnded["reason"],
    message: string,
    readonly status: RunEnded["status"] = "failed",
  ) {
    super(message);
  }
}
