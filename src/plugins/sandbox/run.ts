import { on } from "node:events";
import { MessageChannel, Worker } from "node:worker_threads";
import { messageOf } from "../../text/errors.ts";
import { Refusal } from "../../tools/define.ts";
import { MAX_AT_ONCE } from "../limits.ts";
import { shipped } from "../shipped.ts";
import type { Ending, HostCall, HostReply, Job, WorkerData, WorkerMessage } from "./protocol.ts";
import { Slots } from "./slots.ts";

interface Terms {
  seconds: number;
  signal?: AbortSignal;
  /** The signal is aborted when the job ends. */
  serve?(call: HostCall, signal: AbortSignal): Promise<unknown>;
  log?(line: string): void;
}

const slots = new Slots(MAX_AT_ONCE);

/** A thread can be ended wherever it is, even inside a regular expression, and takes all its memory with it. */
async function inThread(job: Job, { seconds, signal, serve, log }: Terms): Promise<Ending> {
  const { port1: replies, port2 } = new MessageChannel();
  const bell = new Int32Array(new SharedArrayBuffer(4));
  const workerData: WorkerData = { job, replies: port2, bell };
  const worker = new Worker(shipped("worker.js"), { workerData, transferList: [port2], env: {}, execArgv: [] });
  const over = new AbortController();
  const stop = (): void => over.abort();
  let deadline: NodeJS.Timeout | undefined;

  async function answer(call: HostCall): Promise<void> {
    const reply: HostReply = await Promise.resolve(serve?.(call, over.signal)).then(
      (value) => ({ value }),
      (error: unknown) => ({ error: messageOf(error), refused: error instanceof Refusal }),
    );
    replies.postMessage(reply);
    Atomics.store(bell, 0, 1);
    Atomics.notify(bell, 0);
  }

  // An error that comes while the thread is being ended must not be the process's.
  worker.on("error", () => {});
  signal?.addEventListener("abort", stop);
  try {
    signal?.throwIfAborted();
    for await (const [message] of on(worker, "message", { signal: over.signal, close: ["exit"] }) as AsyncIterable<
      [WorkerMessage]
    >) {
      if (message.type === "ended") return message.ending;
      if (message.type === "started") deadline = setTimeout(stop, seconds * 1000);
      else if (message.type === "log") log?.(message.line);
      else void answer(message.call);
    }
    return { outcome: "failed", text: "The plugin ended without a result." };
  } catch (error) {
    signal?.throwIfAborted();
    if (!over.signal.aborted) throw error;
    return { outcome: "timeout", text: `The plugin was stopped after ${seconds} s.` };
  } finally {
    stop();
    clearTimeout(deadline);
    signal?.removeEventListener("abort", stop);
    replies.close();
    await worker.terminate();
  }
}

export const inSandbox = (job: Job, terms: Terms): Promise<Ending> =>
  slots.use(() => inThread(job, terms), terms.signal);
