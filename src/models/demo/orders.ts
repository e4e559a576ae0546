import { newCallId } from "../../run/ids.ts";
import { type AssistantMessage, type JsonObject, textOf, textParts } from "../../run/messages.ts";
import type { ModelRequest } from "../../run/model.ts";

type Call = [tool: string, args: JsonObject];

const RULES: readonly [RegExp, (...groups: string[]) => Call][] = [
  [/^(?:list|ls)(?: (?:the )?files)?(?: (?:in )?(\S+))?$/i, (path = ".") => ["list_dir", { path }]],
  [/^(?:read|show|cat) (\S+)$/i, (path = "") => ["read_file", { path }]],
  [/^write (.+) to (\S+)$/i, (text, path = "") => ["write_file", { path, content: `${text}\n`, overwrite: true }]],
  [/^(?:add|append) (.+) to (\S+)$/i, (text, path = "") => ["append_file", { path, content: `${text}\n` }]],
  [
    /^replace (.+) with (.+) in (\S+)$/i,
    (from = "", to = "", path = "") => ["edit_file", { path, old_text: from, new_text: to }],
  ],
  [/^run (.+)$/i, (command = "") => ["exec", { command }]],
  [/^fetch (\S+)$/i, (url = "") => ["web_fetch", { url, maxChars: 1000 }]],
];

const HELP = `I am a few fixed rules, not an LLM, but my tools are real. Join any of these with ", then":

- \`list files\`
- \`read FILE\`
- \`write TEXT to FILE\`, \`add TEXT to FILE\`, \`replace OLD with NEW in FILE\`
- \`run COMMAND\`
- \`fetch URL\``;

function callFor(clause: string): Call | undefined {
  for (const [pattern, toCall] of RULES) {
    const match = pattern.exec(clause.trim());
    if (match) return toCall(...match.slice(1));
  }
  return undefined;
}

/** Turns plain orders into tool calls. */
export function obey({ messages, tools }: ModelRequest): AssistantMessage["parts"] {
  const turn = messages.slice(messages.findLastIndex(({ role }) => role === "user"));
  const plan = (turn[0] ? textOf(turn[0]) : "").split(/,? then /i).map(callFor);
  if (plan.includes(undefined)) return textParts(HELP);
  const [missing] = plan.find((call) => !tools.some(({ name }) => name === call?.[0])) ?? [];
  if (missing)
    return textParts(
      `That takes \`${missing}\`, which I was not offered. In the playground, only Agent mode has tools.`,
    );
  const results = turn.filter((message) => message.role === "tool");
  const last = results.at(-1);
  const next = plan[results.length];
  if (next && (last?.outcome ?? "ok") === "ok")
    return [{ type: "tool_call", id: newCallId(), name: next[0], arguments: JSON.stringify(next[1]) }];
  const heading = last?.outcome === "ok" ? "Done. The last step returned:" : `Step ${results.length} failed:`;
  return textParts(`${heading}\n\n${(last ? textOf(last) : "").trimEnd().replace(/^/gm, "    ")}`);
}
