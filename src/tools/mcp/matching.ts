import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import type { ToolSpec } from "../../run/tool.ts";

const LIMIT_MS = 2000;

const MATCHER = `const { parentPort, workerData: { pattern, texts } } = require("node:worker_threads");
parentPort.postMessage(texts.map((text) => pattern.test(text)));`;

/** Matches by name come first. Undefined if it takes too long: a pattern can backtrack for ever, hence the thread. */
export async function matching(
  tools: readonly ToolSpec[],
  pattern: RegExp,
  signal: AbortSignal,
): Promise<ToolSpec[] | undefined> {
  const texts = [...tools.map(({ name }) => name), ...tools.map(({ description }) => description)];
  const worker = new Worker(MATCHER, { eval: true, execArgv: [], workerData: { pattern, texts } });
  try {
    const late = once(worker, "online").then(() => sleep(LIMIT_MS, [], { ref: false }));
    const [hits] = (await Promise.race([once(worker, "message", { signal }), late])) as [boolean[]?];
    return hits && [...new Set([...tools, ...tools].filter((_, index) => hits[index]))];
  } finally {
    await worker.terminate();
  }
}
