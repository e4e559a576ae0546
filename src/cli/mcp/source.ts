import type { ToolSource } from "../../run/tool.ts";
import type { Setup } from "../setup.ts";

/** Starts connecting and returns at once. Undefined if no server is enabled. */
export async function mcpOf(_setup: Setup): Promise<ToolSource | undefined> {
  return undefined;
}
