import type { Config } from "../config/schema.ts";
import { type Bubblewrap, findSandbox, type NoSandbox } from "../tools/sandbox/probe.ts";
import { chooseEngine } from "../tools/search/choice.ts";
import type { Setup } from "./setup.ts";

export function confinementText({ tools }: Config, sandbox: Bubblewrap | NoSandbox): string {
  if (!tools.exec.enabled) return "No commands run, because tools.exec.enabled is false.";
  if ("program" in sandbox) return "Commands are confined to the workspace by bubblewrap.";
  const { why, remedy } = sandbox;
  return tools.exec.sandbox === "required"
    ? `exec is not offered, because a sandbox is required and ${why}: ${remedy}.`
    : `Commands are not confined and can reach all that this user can, because ${why}: ${remedy}.`;
}

export async function confinementOf({ config, env }: Setup): Promise<{ confined: boolean; text: string }> {
  const sandbox = await findSandbox(config, env);
  return { confined: "program" in sandbox, text: confinementText(config, sandbox) };
}

export function searchChoiceOf({ config }: Setup): { engine?: string; text: string; warn: boolean } {
  return chooseEngine(config.tools.web);
}
