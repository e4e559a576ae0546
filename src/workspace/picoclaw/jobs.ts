import { objectAt, valueAt } from "../../config/files.ts";
import { boolean, integer, text } from "../../config/formats.ts";
import type { Job, Timing } from "../../run/jobs.ts";
import { type Address, OPERATOR } from "../../run/principal.ts";
import { firstRun } from "../../tools/cron/timing.ts";

/** PicoClaw never runs a one-off job that is overdue, so old ones pile up there, and must not all go off now. */
const MAX_OVERDUE_MS = 86_400_000;

const textAt = (entry: unknown, path: string): string => text.read(valueAt(entry, path), false) ?? "";

/** PicoClaw has a few more short forms, and takes a sixth field of four digits for a year. */
function expressionOf(given: string): string {
  const minutes = /^@(\d+)minutes$/.exec(given)?.[1];
  if (minutes || given === "@always") return `*/${minutes ?? 1} * * * *`;
  return /^(\S+\s+){5}\d{4}\S*$/.test(given) ? `0 ${given}` : given;
}

function timingOf(entry: unknown): Timing {
  const { kind, atMs, everyMs } = objectAt(entry, "schedule");
  const ms = integer({ min: 1 }).read(kind === "at" ? atMs : everyMs, false);
  if (kind === "cron")
    return { kind, expr: expressionOf(textAt(entry, "schedule.expr")), tz: textAt(entry, "schedule.tz") || undefined };
  if (kind === "at" && ms) return { kind, at: ms };
  if (kind === "every" && ms) return { kind, everyMs: Math.max(ms, 1000) };
  throw new Error("Its schedule is none of at, every and cron, or has no time.");
}

/** PicoClaw writes a topic or a thread after the chat. */
export function addressOf(channel: string, to: string): Address | undefined {
  const [chat = "", thread] = to.split("/");
  return channel && channel !== "cli" && chat ? { channel, chat, thread } : undefined;
}

/** One entry of `cron/jobs.json`. Throws if it could never run. */
export function jobOf(entry: unknown, agentId: string, now: number): { job: Job; stale: boolean } {
  const [id, command] = [textAt(entry, "id"), textAt(entry, "payload.command")];
  const said = command || textAt(entry, "payload.message");
  if (!/^[\w-]{1,64}$/.test(id) || !said) throw new Error("It needs an id, and a message or a command.");
  const timing = timingOf(entry);
  const first = firstRun(timing, now);
  const planned = integer({ min: now }).read(valueAt(entry, "state.nextRunAtMs"), false);
  const enabled = boolean.read(valueAt(entry, "enabled"), false) ?? false;
  const stale = enabled && first < now - MAX_OVERDUE_MS;
  const job = {
    ...{ id, name: textAt(entry, "name") || id, timing, text: said, command: Boolean(command), agentId },
    principal: OPERATOR,
    taints: [],
    to: addressOf(textAt(entry, "payload.channel"), textAt(entry, "payload.to")),
    nextRunAt: enabled && !stale ? (timing.kind === "every" && planned) || first : undefined,
  };
  return { job, stale };
}
