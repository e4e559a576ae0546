import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";

export interface Command {
  script: string;
  cwd: string;
  env: Record<string, string>;
  /** 0 for none. */
  timeoutMs: number;
  signal: AbortSignal;
}

export interface Finished {
  stdout: string;
  stderr: string;
  /** An exit code, or the name of the signal that ended it. */
  ended: number | string;
  timedOut: boolean;
}

/** Kept from each end of a stream. Far more than is shown, so a secret cut here is never part of what is. */
const KEPT_LENGTH = 65_536;

/** How long to go on reading after the shell has gone, from a child that left the group and kept the pipes. */
const DRAIN_MS = 250;

// The gateway holds the other end of descriptor 3. If it is killed, the read returns and the group goes with it.
const WITH_WATCHDOG = '( (read _ <&3; kill -s KILL 0) >/dev/null 2>&1 & ); exec /bin/sh -c "$1" 3<&-';

function capture(stream: Readable | null): () => string {
  let head = "";
  let tail = "";
  let skipped = false;
  stream?.setEncoding("utf8").on("data", (text: string) => {
    if (head.length < KEPT_LENGTH) head += text;
    else {
      skipped ||= tail.length + text.length > KEPT_LENGTH;
      tail = (tail + text).slice(-KEPT_LENGTH);
    }
  });
  return () => `${head}${skipped ? "\n...\n" : ""}${tail}`;
}

/** Runs a script in a process group of its own, and leaves nothing of that group behind. */
export async function runShell({ script, cwd, env, timeoutMs, signal }: Command): Promise<Finished> {
  signal.throwIfAborted();
  const child = spawn("/bin/sh", ["-c", WITH_WATCHDOG, "sh", script], {
    cwd,
    env,
    detached: true,
    stdio: ["ignore", "pipe", "pipe", "pipe"],
  });
  const [stdout, stderr] = [capture(child.stdout), capture(child.stderr)];
  const closed = new Promise((resolve) => child.once("close", resolve));
  const killGroup = (): void => {
    try {
      if (child.pid) process.kill(-child.pid, "SIGKILL");
    } catch {
      // The group is gone already.
    }
  };
  let timedOut = false;
  const expire = (): void => {
    timedOut = true;
    killGroup();
  };
  const timer = timeoutMs > 0 ? setTimeout(expire, timeoutMs) : undefined;
  try {
    const [code, killedBy] = await once(child, "exit", { signal });
    clearTimeout(timer);
    killGroup();
    await Promise.race([closed, sleep(DRAIN_MS)]);
    return { stdout: stdout(), stderr: stderr(), ended: code ?? killedBy, timedOut };
  } catch (error) {
    killGroup();
    throw error;
  } finally {
    clearTimeout(timer);
    for (const stream of child.stdio) stream?.destroy();
  }
}
