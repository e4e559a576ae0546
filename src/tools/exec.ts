import { stat } from "node:fs/promises";
import * as z from "zod/mini";
import type { Tool, ToolContext, ToolResult } from "../run/tool.ts";
import type { Access } from "./access.ts";
import { defineTool, integer, Refusal, string } from "./define.ts";
import { inheritedFrom } from "./environment.ts";
import { runToEnd } from "./exec/foreground.ts";
import { KEY_NAMES } from "./exec/keys.ts";
import type { Sessions } from "./exec/sessions.ts";
import { explain } from "./files.ts";
import type { Confine } from "./sandbox/confine.ts";

export interface ExecOptions {
  access: Access;
  /** Without it, commands can reach all that the gateway can. */
  confine?: Confine;
  sessions: Sessions;
  /** 0 for none. */
  timeoutSeconds: number;
  deny: readonly RegExp[];
  allow: readonly RegExp[];
  env: Readonly<Record<string, string | undefined>>;
}

const MAX_TIMEOUT_SECONDS = 86_400;

const DESCRIPTION =
  "Run a shell command with sh and return its output. It gets no input, and what it leaves running is ended. " +
  'With background "true" it runs on, and you get a sessionId for the other actions: poll gives its status, ' +
  "read its new output, write and send-keys give it input, kill ends it, and list shows all sessions.";
const CONFINED =
  " Commands are confined: they see the workspace and installed programs, and have the network. " +
  "/tmp and ~ are emptied after each command, so keep files in the workspace.";

/** PicoClaw has these as text, and models write them either way. */
const flag = (description: string) =>
  z.optional(
    z.pipe(
      z.transform((given) => String(given) || "false"),
      z.enum(["true", "false"]).check(z.describe(description)),
    ),
  );

const missing = (name: string, action: string): ToolResult => ({
  outcome: "invalid",
  text: `Invalid arguments for exec: ${action} needs ${name}.`,
});

export function execTool({ access, confine, sessions, timeoutSeconds, deny, allow, env }: ExecOptions): Tool {
  const longest = timeoutSeconds || MAX_TIMEOUT_SECONDS;

  async function prepared(script: string, cwd: string, { root }: ToolContext) {
    const matches = (pattern: RegExp): boolean => new RegExp(pattern, "i").test(script);
    const rule = allow.some(matches) ? undefined : deny.find(matches);
    if (rule) {
      throw new Refusal(
        `Command blocked by safety guard: it matches ${rule} in tools.exec.custom_deny_patterns.\nThe operator forbids this, so do not try another wording.`,
      );
    }
    const folder = await access.locate(cwd, root);
    await stat(`${folder}/.`).catch(explain(cwd));
    return { script, cwd: folder, env: inheritedFrom(env), wrapper: (await confine?.(root, folder)) ?? [] };
  }

  return defineTool({
    name: "exec",
    description: confine ? DESCRIPTION + CONFINED : DESCRIPTION,
    reach: confine ? "sandbox" : "host",
    repeatable: false,
    looks: ["list", "poll", "read"],
    parameters: {
      action: z.optional(z.enum(["run", "list", "poll", "read", "write", "kill", "send-keys"])),
      command: z.optional(string("The command to run.")),
      cwd: z.optional(string("The folder to run in. The default is the workspace.")),
      timeout: integer(0, `Seconds to allow, at most ${longest}. A background command has no limit unless given one.`),
      background: flag("Whether to return at once."),
      pty: flag("Only false: there is no terminal."),
      sessionId: z.optional(string("A background command's id.")),
      data: z.optional(string("For write. End a line with a newline.")),
      keys: z.optional(string(`For send-keys, separated by commas: ${KEY_NAMES}.`)),
    },
    async run({ action = "run", command, cwd = ".", timeout = 0, background, pty, sessionId, data, keys }, context) {
      if (action === "run") {
        if (!command) return missing("command", action);
        if (pty === "true")
          throw new Refusal(
            "pty is not supported: commands get no terminal.\nLeave it out. A background command takes input by write.",
          );
        const base = await prepared(command, cwd, context);
        if (background !== "true")
          return runToEnd(
            { ...base, seconds: Math.min(timeout, longest) || timeoutSeconds, takesInput: false },
            context,
          );
        const seconds = Math.min(timeout, MAX_TIMEOUT_SECONDS);
        return JSON.stringify((await sessions.start({ ...base, seconds, takesInput: true }, context)).state);
      }
      if (action === "list") return JSON.stringify({ sessions: await sessions.list(context) });

      if (!sessionId) return missing("sessionId", action);
      if (action !== "write" && action !== "send-keys")
        return JSON.stringify(await sessions.order(sessionId, { action }, context));
      const [name, text] = action === "write" ? ["data", data] : ["keys", keys];
      return text ? JSON.stringify(await sessions.order(sessionId, { action, text }, context)) : missing(name, action);
    },
  });
}
