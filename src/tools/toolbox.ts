import type { Config } from "../config/schema.ts";
import type { Env } from "../config/secrets.ts";
import type { WithheldTool } from "../run/events.ts";
import type { Trust } from "../run/principal.ts";
import type { Tool } from "../run/tool.ts";
import { appendFileTool } from "./append-file.ts";
import { editFileTool } from "./edit-file.ts";
import { execTool } from "./exec.ts";
import { listDirTool } from "./list-dir.ts";
import { messageTool } from "./message.ts";
import { readFileTool } from "./read-file.ts";
import { sendFileTool } from "./send-file.ts";
import { webFetchTool } from "./web-fetch.ts";
import { writeFileTool } from "./write-file.ts";
import { writerWithin } from "./writer.ts";

export interface Toolbox {
  tools: Tool[];
  withheld: WithheldTool[];
}

/** By trust, and for a scheduled command, which has a time limit of its own. */
export type Toolboxes = Readonly<Record<Trust | "job", Toolbox>>;

export interface ToolboxOptions {
  config: Config;
  env: Env;
  userAgent: string;
  trust: Trust;
  /** Whether the person is in a chat, as opposed to at this machine's terminal. */
  remote: boolean;
  /** Matches the real paths of guests' files and of shared skills, which members may read. */
  readable?: readonly RegExp[];
}

function builtInTools({
  config: { agents, tools, channels },
  remote,
  env,
  userAgent,
  trust,
  readable = [],
}: ToolboxOptions): [Tool, { enabled: boolean }][] {
  const { restrict_to_workspace, allow_read_outside_workspace } = agents.defaults;
  // What the operator opened outside the workspace is for members only.
  const beyond = (free: boolean, patterns: RegExp[]) => (trust === "guest" ? [] : free ? "all" : patterns);
  const reading = beyond(
    !restrict_to_workspace || allow_read_outside_workspace,
    tools.allow_read_paths.concat(readable),
  );
  const writing = beyond(!restrict_to_workspace, tools.allow_write_paths);
  const write = writerWithin(writing);
  const { exec, web, read_file } = tools;
  const deny = exec.enable_deny_patterns ? exec.custom_deny_patterns : [];
  const others = tools.message.allow_other_chats && remote && trust === "member";
  return [
    [readFileTool(reading, read_file.mode, read_file.max_read_file_size), read_file],
    [writeFileTool(write), tools.write_file],
    [editFileTool(write), tools.edit_file],
    [appendFileTool(write), tools.append_file],
    [listDirTool(reading), tools.list_dir],
    [
      execTool({
        exceptions: writing,
        timeoutSeconds: exec.timeout_seconds,
        deny,
        allow: exec.custom_allow_patterns,
        env,
      }),
      exec,
    ],
    [
      webFetchTool({
        whitelist: web.private_host_whitelist,
        proxy: web.proxy,
        maxBytes: web.fetch_limit_bytes,
        userAgent,
      }),
      tools.web_fetch,
    ],
    [messageTool(others ? channels.map(({ name }) => name) : []), tools.message],
    [sendFileTool(reading), tools.send_file],
  ];
}

function whyWithheld(
  { name, reach }: Tool,
  enabled: boolean,
  { config, trust, remote }: ToolboxOptions,
): string | undefined {
  if (!enabled) return `tools.${name}.enabled is false`;
  if (name === "send_file" && !remote) return "a terminal takes no files";
  if (reach !== "host") return undefined;
  if (trust === "guest") return "guests may not run commands";
  return remote && !config.tools.exec.allow_remote ? "tools.exec.allow_remote is false" : undefined;
}

/** The tools for one level of trust, and why each of the others is missing. */
export function toolboxFor(options: ToolboxOptions): Toolbox {
  const toolbox: Toolbox = { tools: [], withheld: [] };
  for (const [tool, { enabled }] of builtInTools(options)) {
    const reason = whyWithheld(tool, enabled, options);
    if (reason) toolbox.withheld.push({ name: tool.name, reason });
    else toolbox.tools.push(tool);
  }
  return toolbox;
}
