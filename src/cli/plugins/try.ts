import { toolName } from "../../plugins/manifest.ts";
import { callTool } from "../../plugins/tools.ts";
import { argumentsOf } from "../../run/messages.ts";
import { escapeControls } from "../../text/controls.ts";
import { privateFilesOf } from "../../tools/private-files.ts";
import { setUp } from "../setup.ts";
import { shelfOf, surroundingsOf } from "./parts.ts";

/** It need not be enabled, so that a plugin can be tried before any chat sees it. */
export async function tryCommand(name: string, wanted: string, json = "{}"): Promise<void> {
  const setup = await setUp({}, process.stderr);
  const { config, masker } = setup;
  const plugin = await shelfOf(setup).working(name);
  const { tools } = plugin.manifest;
  const tool = tools.find((each) => [each.name, toolName(name, each.name)].includes(wanted));
  if (!tool) throw new Error(`${name} has no tool ${wanted}. It has ${tools.map((each) => each.name).join(", ")}.`);
  const args = argumentsOf({ type: "tool_call", id: "", name: wanted, arguments: json });
  if (!args) throw new Error(`The arguments must be a JSON object, such as '{"path": "notes.txt"}'.`);
  const inert = (text: string): string => masker.prose(text).split("\n").map(escapeControls).join("\n");
  const { outcome, text } = await callTool(plugin, tool, args, surroundingsOf(setup, await privateFilesOf(setup)), {
    root: config.agent_list[0].workspace,
    redact: masker.redact,
    signal: new AbortController().signal,
    log: (line) => console.error(inert(line)),
  });
  if (outcome !== "ok") throw new Error(masker.prose(text));
  console.log(inert(text));
}
