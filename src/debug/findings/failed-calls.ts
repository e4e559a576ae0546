import { distance } from "fastest-levenshtein";
import { objectOr } from "../../run/messages.ts";
import { counted } from "../../text/amounts.ts";
import { parsedJson } from "../../text/json.ts";
import { isWeb, mayDoAnything, onlyLooks } from "./deeds.ts";
import { after, type Call, type Evidence, type Rule } from "./evidence.ts";
import { shareAWord } from "./wording.ts";

const MAX_NAMED = 3;
const MAX_TOPIC = 2000;

const FAILURES: Readonly<Record<string, [what: string, remedy: string]>> = {
  failed: ["failed", "Mend the cause, or tell the agent to report a failure rather than answer without the result."],
  invalid: ["had invalid arguments", "Make the tool's description clearer, or try a stronger model."],
  timeout: ["timed out", "Raise the tool's time limit, or ask for less at once."],
  interrupted: ["was interrupted", "Check whether it took effect before you ask again."],
  denied: ["was refused", "If it should be allowed, widen the tool's settings."],
};

/** The call that reports the end of a background command succeeds, whatever became of the command. */
function backgroundExit({ command, args, result }: Call): number {
  if (!command || !(args?.action === "poll" || args?.action === "read")) return 0;
  const { exitCode } = objectOr(parsedJson(result?.body?.text ?? ""));
  return typeof exitCode === "number" ? exitCode : 0;
}

function failureOf(call: Call): [what: string, remedy: string] | undefined {
  const { started, result } = call;
  // A call that a member did not approve never starts, and in a fork its reason tells it from a guard's refusal.
  if (!started || !result || (result.outcome === "denied" && result.body?.reason)) return undefined;
  return FAILURES[backgroundExit(call) ? "failed" : result.outcome];
}

const fileOf = (path = ""): string => path.slice(-200).toLowerCase().split(/[/ ]/).at(-1) ?? "";
const stemOf = (file: string): string => file.replace(/(?<=.)\.\w{1,5}$/, "");

/** Such as q1.csv after q2.csv, or two files that the question names: the second is no remedy for the first. */
function isAnotherFile({ question = "" }: Evidence, wanted: string, got: string): boolean {
  if (wanted === got) return false;
  const inSeries = wanted.replace(/\d+/g, "0") === got.replace(/\d+/g, "0");
  return inSeries || [wanted, got].every((file) => file.includes(".") && question.toLowerCase().includes(file));
}

/** The words of what a call is about, without the endings of files, which unrelated ones share. */
function topicOf({ tool, subject, args = {} }: Call): string[] {
  const about = subject ?? JSON.stringify(Object.values(args));
  const text = `${tool.startsWith("mcp_") ? tool.slice("mcp_".length) : ""} ${about.slice(0, MAX_TOPIC)}`.toLowerCase();
  return text.replace(/\.[a-z]{1,5}\b/g, "").match(/[\p{L}\p{N}]{2,}/gu) ?? [];
}

/** There are many ways to do one thing by command, so any sign that the later call is about the same will do. */
function mayStandIn(evidence: Evidence, failed: Call, later: Call, lookedAround: boolean): boolean {
  if (!failed.args || !later.args) return true;
  // A probe such as `which`, or a program that is not installed, is followed by one of another name.
  if (failed.command && (onlyLooks(failed) || /\bcode 127\b/.test(failed.result?.body?.reason ?? ""))) return true;
  const wanted = new Set(topicOf(failed));
  if (wanted.size === 0 || topicOf(later).some((word) => wanted.has(word))) return true;
  if (!lookedAround || failed.kind !== "read" || failed.subject === undefined) return false;
  const words = (later.subject ?? "").slice(0, MAX_TOPIC).split(/[\s"'()]/);
  return !words.some((word) => isAnotherFile(evidence, fileOf(failed.subject), fileOf(word)));
}

function makesGood(evidence: Evidence, failed: Call, later: Call, lookedAround: boolean): boolean {
  const sameTool = later.tool === failed.tool;
  if (sameTool && (failed.subject === undefined || failed.result?.outcome === "invalid") && later.kind !== "wait")
    return true;
  if (later.kind === "wait" && later.subject === undefined) return false;
  if (mayDoAnything(later)) return mayStandIn(evidence, failed, later, lookedAround);
  if (isWeb(failed.tool)) return isWeb(later.tool);
  if (!onlyLooks(failed) && later.kind !== failed.kind) return false;
  if (failed.subject === undefined || later.subject === undefined) return later.kind === failed.kind;
  const [wanted, got] = [fileOf(failed.subject), fileOf(later.subject)];
  if (isAnotherFile(evidence, wanted, got)) return false;
  if (later.kind === failed.kind && (failed.kind !== "read" || lookedAround)) return true;
  if (failed.command && sameTool && later.kind === "read") return true;
  const [a, b] = [stemOf(wanted), stemOf(got)];
  return (later.kind === "read" || later.kind === "write") && (distance(a, b) <= a.length / 3 || shareAWord(a, b));
}

function wasMadeGood(evidence: Evidence, failed: Call): boolean {
  let lookedAround = false;
  for (const later of after(evidence, failed)) {
    if (!later.ok || backgroundExit(later)) continue;
    if (makesGood(evidence, failed, later, lookedAround)) return true;
    lookedAround ||= later.kind === "list" || later.kind === "search";
  }
  // Pages are fetched several at a time so that one may fail.
  const spare = ({ ok, tool, round }: Call): boolean => ok && tool === failed.tool && round === failed.round;
  const named = failed.subject !== undefined && evidence.question?.includes(failed.subject);
  return isWeb(failed.tool) && !named && evidence.calls.some(spare);
}

function described({ name, aside }: Evidence, call: Call): string {
  const { tool, subject, result } = call;
  const exit = backgroundExit(call);
  const reason = exit ? `exited with code ${exit}` : (result?.body?.reason ?? result?.body?.text);
  const complaint = result?.body?.reason && result.body.text.split("STDERR:\n")[1]?.split("\n[Command ")[0];
  return `${name(tool)}${aside(subject)} ${failureOf(call)?.[0]}${aside(reason, complaint)}`;
}

export const toolFailed: Rule = (evidence) => {
  if (!evidence.answered) return undefined;
  const calls = evidence.calls.filter((call) => failureOf(call) && !wasMadeGood(evidence, call));
  const last = calls.at(-1);
  if (!last) return undefined;
  const named = calls.slice(-MAX_NAMED).map((call) => described(evidence, call));
  const more = calls.length > MAX_NAMED ? `, like ${counted(calls.length - MAX_NAMED, "earlier call")}` : "";
  return {
    message: `${[...new Set(named)].join("; ")}${more}, and the model answered without making that good. ${failureOf(last)?.[1]}`,
    calls,
  };
};
