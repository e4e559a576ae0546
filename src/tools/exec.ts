import { stat } from "node:fs/promises";
import * as z from "zod/mini";
import type { Tool, ToolResult } from "../run/tool.ts";
import { defineTool, integer, Refusal, string } from "./define.ts";
import { type Exceptions, locate } from "./fence.ts";
import { explain } from "./files.ts";
import { type Finished, runShell } from "./shell.ts";

export interface ExecOptions {
  exceptions: Exceptions;
  /** 0 for none. */
  timeoutSeconds: number;
  deny: readonly RegExp[];
  allow: readonly RegExp[];
  env: Readonly<Record<string, string | undefined>>;
}

/** A list of what to pass on, since no list of what to hold back could know every name that a key goes by. */
const INHERITED = /^(PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|TZ|LANG|LANGUAGE|LC_[A-Z]+)$/;

const MAX_OUTPUT = 10_000;
const MAX_TIMEOUT_SECONDS = 86_400;

/** PicoClaw has these as text, and models write them either way. */
const OFF = z.optional(z.pipe(z.transform(String), z.enum(["false"])));

/** Keeps both ends: a command says what it is doing first, and what went wrong last. */
function shortened(output: string): string {
  const characters = [...output];
  if (characters.length <= MAX_OUTPUT) return output;
  const [head, tail] = [characters.slice(0, MAX_OUTPUT / 2), characters.slice(-MAX_OUTPUT / 2)];
  return `${head.join("")}\n[TRUNCATED: the middle of the output is left out]\n${tail.join("")}`;
}

function resultOf({ ended, timedOut }: Finished, output: string, seconds: number): ToolResult {
  if (ended === 0 && !timedOut) return { outcome: "ok", text: output || "(no output)" };
  const how = typeof ended === "number" ? `exited with code ${ended}` : `was ended by ${ended}`;
  const reason = timedOut ? `timed out after ${seconds} s` : how;
  return { outcome: timedOut ? "timeout" : "failed", text: `${output}\n[Command ${reason}]`.trimStart(), reason };
}

export function execTool({ exceptions, timeoutSeconds, deny, allow, env }: ExecOptions): Tool {
  const cleanEnv = Object.fromEntries(
    Object.entries(env).flatMap(([name, value]) => (value && INHERITED.test(name) ? [[name, value]] : [])),
  );
  const longest = timeoutSeconds || MAX_TIMEOUT_SECONDS;
  return defineTool({
    name: "exec",
    description:
      "Run a shell command with sh and return its output. It gets no input, and what it leaves in the background is ended.",
    reach: "host",
    repeatable: false,
    parameters: {
      action: z.optional(z.enum(["run"])),
      command: string("The command.").check(z.minLength(1)),
      cwd: z.optional(string("The folder to run in. The default is the workspace.")),
      timeout: integer(0, `Seconds to allow, at most ${longest}.`),
      background: OFF,
      pty: OFF,
    },
    async run({ command, cwd = ".", timeout }, { root, signal, redact }) {
      const matches = (pattern: RegExp): boolean => new RegExp(pattern, "i").test(command);
      const rule = allow.some(matches) ? undefined : deny.find(matches);
      if (rule) {
        throw new Refusal(
          `Command blocked by safety guard: it matches ${rule} in tools.exec.custom_deny_patterns.\nThe operator forbids this, so do not try another wording.`,
        );
      }
      const folder = await locate(cwd, root, exceptions);
      await stat(`${folder}/.`).catch(explain(cwd));
      const seconds = timeout ? Math.min(timeout, longest) : timeoutSeconds;
      const finished = await runShell({
        script: command,
        cwd: folder,
        env: cleanEnv,
        timeoutMs: seconds * 1000,
        signal,
      });
      const output = [finished.stdout, finished.stderr && `STDERR:\n${finished.stderr}`].filter(Boolean).join("\n");
      return resultOf(finished, shortened(redact(output)), seconds);
    },
  });
}
