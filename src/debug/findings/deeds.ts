import { argumentsOf, type JsonObject, type ToolCall } from "../../run/messages.ts";

/* A record does not say what a tool can do, so this goes by names: ours, OpenClaw's, and the verbs of MCP servers. */

/** `any` is a command, a task or an unknown tool, which may have computed or changed anything. */
export type Kind = "read" | "list" | "search" | "wait" | "write" | "send" | "schedule" | "any";

export interface Deed {
  kind: Kind;
  /** The command, path, URL or query. Absent if the text is gone. */
  subject?: string;
  /** Set for a shell command. */
  command?: boolean;
  args?: JsonObject;
}

/** Past this, a command is a script, and does more than look. */
const MAX_COMMAND = 1000;

const TOOLS: readonly [Kind, RegExp][] = [
  ["wait", /^(spawn_status|process|agents_wait)$/],
  ["write", /^((write|edit|append)(_file)?|apply_patch|generate_image)$/],
  ["read", /^(ocr|ask_user)$/],
  ["send", /^(message|send_file)$/],
  ["schedule", /^(cron|automations)$/],
  ["any", /(^|[_-])(create|update|delete|remove|replace|send|add|set|run|execute|write|sum|count|total|sql)([_-]|$)/],
  ["search", /(^|[_-])(search|find|grep|glob|lookup|retrieve|recall)([_-]|$)/],
  ["list", /(^|[_-])(list|ls|tree)([_-]|$)/],
  ["read", /(^|[_-])(read|fetch|get|view)([_-]|$)/],
];

/** The first that a command has names it. Those of the last only pass text on. */
const PROGRAMS: readonly [Kind, RegExp][] = [
  ["search", /^(?!.* (-[a-z]{0,9}[cq]|--count|-delete|-exec)\b)([ef]?grep|rg|find|fd|locate|git grep)\b/],
  ["list", /^(ls|tree)\b/],
  ["read", /^(cat|head|tail|sed -n|git (status|log|diff|show)|which|date|pwd|cd|echo|sort|test|true|false|exit)\b/],
];

function kindOfCommand(command: string): Kind {
  const plain = command.replace(/\d?> ?(&\d|\/dev\/null)/g, "");
  if (command.length > MAX_COMMAND || /[>`]|\$\(/.test(plain)) return "any";
  const steps = plain
    .replace(/"[^"]*"|'[^']*'/g, "''")
    .split(/[|&;\n]/)
    .flatMap((step) => step.trim() || []);
  if (/\bsleep \d/.test(plain)) return "wait";
  const kinds = steps.map((step) => PROGRAMS.find(([, pattern]) => pattern.test(step))?.[0]);
  return (!kinds.includes(undefined) && PROGRAMS.find(([kind]) => kinds.includes(kind))?.[0]) || "any";
}

export function deedOf(tool: string, call: ToolCall | undefined): Deed {
  const args = call && argumentsOf(call);
  const subject = ["command", "query", "pattern", "url", "path", "file_path"]
    .map((key) => args?.[key])
    .find((value) => typeof value === "string");
  const looks = ["list", "get", "poll", "read"].some((action) => action === args?.action);
  if (tool === "exec" || tool === "bash")
    return { kind: looks ? "wait" : subject ? kindOfCommand(subject) : "any", subject, command: true, args };
  const kind = TOOLS.find(([, pattern]) => pattern.test(tool.toLowerCase()))?.[0] ?? "any";
  return { kind: kind === "schedule" && looks ? "list" : kind, subject, args };
}

export const onlyLooks = ({ kind }: Deed): boolean => kind === "read" || kind === "list" || kind === "search";

/** A command that sleeps may go on to do anything. */
export const mayDoAnything = ({ kind }: Deed): boolean => kind === "any" || kind === "wait";

export const isToolSearch = (tool: string): boolean => tool.startsWith("tool_search");

export const isWeb = (tool: string): boolean => tool.startsWith("web_");

/** Agent mode's plan and widgets are a way of speaking. They find nothing out, and change nothing. */
export const onlyShows = (tool: string): boolean => /^(todo_write|show_(widget|visual|actions))$/.test(tool);
