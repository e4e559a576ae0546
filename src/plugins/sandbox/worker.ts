import { parentPort, receiveMessageOnPort, workerData } from "node:worker_threads";
import * as z from "zod";
import { formatSize } from "../../text/amounts.ts";
import { messageOf } from "../../text/errors.ts";
import { MAX_HOST_CALLS, MAX_LOG_LINES, MEMORY_BYTES } from "../limits.ts";
import { startEngine } from "./engine.ts";
import { type Ending, type HostReply, type Job, METHODS, type WorkerData, type WorkerMessage } from "./protocol.ts";
import { Script } from "./script.ts";

const { job, replies, bell } = workerData as WorkerData;
const send = (message: WorkerMessage): void => parentPort?.postMessage(message);

const Request = z.object({ method: z.enum(METHODS), target: z.string().max(8192), content: z.string() });
const OUT_OF_MEMORY = `The plugin ran out of memory. It may use ${formatSize(MEMORY_BYTES)}.`;

const refusals = new Set<string>();
let calls = 0;
let lines = 0;

/** In a worker, this ends only the thread. The script cannot catch it. */
function end(ending: Ending): never {
  send({ type: "ended", ending });
  process.exit();
}

function ask(request: unknown): HostReply {
  if (++calls > MAX_HOST_CALLS)
    end({ outcome: "failed", text: `The plugin was stopped after ${MAX_HOST_CALLS} uses of files and the network.` });
  const { data: call } = Request.safeParse(request);
  if (!call) return { error: "The path or URL is too long.", refused: false };
  Atomics.store(bell, 0, 0);
  send({ type: "call", call });
  // The ring for one reply can come late, during the wait for the next.
  while (Atomics.load(bell, 0) === 0) Atomics.wait(bell, 0, 0);
  const reply: HostReply = receiveMessageOnPort(replies)?.message;
  if ("error" in reply && reply.refused) refusals.add(reply.error);
  return reply;
}

function print(line: string): void {
  if (++lines <= MAX_LOG_LINES) send({ type: "log", line });
}

function schemaOf({ name, parameters }: Job["tools"][number]): z.ZodType {
  try {
    return z.fromJSONSchema(parameters);
  } catch (error) {
    throw new Error(`The parameters of ${name} cannot be checked: ${messageOf(error)}`);
  }
}

function work({ source, tools, call }: Job): Ending {
  // Here, under the deadline, because a schema's pattern is the plugin's code too.
  const [schema] = tools.map(schemaOf);
  const args = call && schema?.safeParse(call.args);
  if (args?.error) {
    const faults = args.error.issues.slice(0, 5).map(({ path, message }) => [...path, message].join(": "));
    return { outcome: "invalid", text: `Invalid arguments: ${faults.join("; ")}.` };
  }
  const script = new Script(engine, source, {
    ask,
    print,
    starve: () => end({ outcome: "failed", text: OUT_OF_MEMORY }),
  });
  const missing = tools.find(({ name }) => !script.exports(name));
  if (missing) return { outcome: "failed", text: `plugin.js exports no function ${missing.name}.` };
  return { outcome: "ok", text: args && tools[0] ? script.call(tools[0].name, args.data) : "" };
}

const engine = await startEngine();
send({ type: "started" });
try {
  end(work(job));
} catch (error) {
  const text = engine.memory.exhausted ? OUT_OF_MEMORY : messageOf(error);
  end({ outcome: refusals.has(text) ? "denied" : "failed", text });
}
