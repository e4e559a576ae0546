import { readFileSync } from "node:fs";

/** A killed orphan that nothing has reaped, as in a container with no init, counts as ended. */
export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}
