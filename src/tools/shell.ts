import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Readable, Writable } from "node:stream";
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

/** How long to go on reading after the shell has gone, from a child that left the session and kept the pipes. */
const DRAIN_MS = 250;

/** Holds the command back until its reaper is in place, so that there is no moment at which a crash would leave it running. */
const GATE = 'read _ <&3 && exec /bin/sh -c "$1" 3<&-';

/**
 * Waits for its input to close, which it does when the gateway dies, then ends the session whose leader is $1. The group
 * alone is not enough: `timeout` and job control start groups of their own. Those are found where there is a /proc.
 */
const REAPER = `read _; kill -s KILL -- -$1
for pass in 1 2 3 4 5; do
  found=$(grep -ls ") [^Z] [0-9]* [0-9]* $1 " /proc/[0-9]*/stat)
  [ -n "$found" ] || exit
  for stat in $found; do pid=\${stat#/proc/}; kill -s KILL \${pid%/stat}; done
done`;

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

/** Runs a script in a session of its own, and leaves nothing of that session behind. */
export async function runShell({ script, cwd, env, timeoutMs, signal }: Command): Promise<Finished> {
  signal.throwIfAborted();
  const child = spawn("/bin/sh", ["-c", GATE, "sh", script], {
    cwd,
    env,
    detached: true,
    stdio: ["ignore", "pipe", "pipe", "pipe"],
  });
  await once(child, "spawn");
  const [stdout, stderr] = [capture(child.stdout), capture(child.stderr)];
  const closed = new Promise((resolve) => child.once("close", resolve));
  const reaper = spawn("/bin/sh", ["-c", REAPER, "sh", String(child.pid)], {
    env,
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  const killAll = (): void => {
    reaper.stdin?.destroy();
    try {
      // Also from here, since the command can have killed its reaper.
      if (child.pid) process.kill(-child.pid, "SIGKILL");
    } catch {
      // The group is gone already.
    }
  };
  let timedOut = false;
  const expire = (): void => {
    timedOut = true;
    killAll();
  };
  const timer = timeoutMs > 0 ? setTimeout(expire, timeoutMs) : undefined;
  try {
    await once(reaper, "spawn");
    signal.throwIfAborted();
    // A shell that is gone before it has read this is reported by its exit.
    (child.stdio[3] as Writable).on("error", () => {}).end("\n");
    const [code, killedBy] = await once(child, "exit", { signal });
    clearTimeout(timer);
    killAll();
    await Promise.race([closed, sleep(DRAIN_MS)]);
    return { stdout: stdout(), stderr: stderr(), ended: code ?? killedBy, timedOut };
  } catch (error) {
    killAll();
    throw error;
  } finally {
    clearTimeout(timer);
    for (const stream of child.stdio) stream?.destroy();
  }
}
