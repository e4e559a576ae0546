import * as z from "zod/mini";
import type { Config } from "../../config/schema.ts";
import type { Tool, ToolResult, ToolSpec } from "../../run/tool.ts";
import { counted } from "../../text/amounts.ts";
import { clip } from "../../text/clip.ts";
import { messageOf } from "../../text/errors.ts";
import { defineTool, string } from "../define.ts";
import { matching } from "./matching.ts";
import { ranked } from "./ranking.ts";

type Discovery = Config["tools"]["mcp"]["discovery"];

const MAX_PATTERN_BYTES = 200;
const MAX_QUERY = 1000;
const MAX_DESCRIPTION = 300;

function found(hits: readonly ToolSpec[], { max_search_results, ttl }: Discovery): ToolResult {
  if (hits.length === 0) return { outcome: "ok", text: "No tools found. Try other words." };
  const shown = hits.slice(0, max_search_results);
  const lines = shown.map(
    ({ name, description }) => `- ${name}: ${clip(description.replace(/\s+/g, " "), MAX_DESCRIPTION)}`,
  );
  const more = hits.length > shown.length ? [`${hits.length - shown.length} more matched, and stay hidden.`] : [];
  const heading = `Found ${counted(shown.length, "tool")}, which you can call in the next ${counted(ttl - 1, "round")} of calls:`;
  return { outcome: "ok", text: [heading, ...lines, ...more].join("\n"), reveals: shown.map(({ name }) => name) };
}

function bm25Tool(discovery: Discovery): Tool {
  return defineTool({
    name: "tool_search_tool_bm25",
    description: "Find hidden tools by words in their names and descriptions. Those found can then be called.",
    reach: "own_chat",
    repeatable: true,
    parameters: { query: string("A few words on what the tool should do.").check(z.minLength(1)) },
    run: async ({ query }, { hidden }) => found(ranked(hidden, clip(query, MAX_QUERY)), discovery),
  });
}

function regexTool(discovery: Discovery): Tool {
  return defineTool({
    name: "tool_search_tool_regex",
    description: "Find hidden tools whose name or description matches a pattern. Those found can then be called.",
    reach: "own_chat",
    repeatable: true,
    parameters: { pattern: string("A regular expression. Case is ignored.").check(z.minLength(1)) },
    async run({ pattern }, { hidden, signal }) {
      if (Buffer.byteLength(pattern) > MAX_PATTERN_BYTES)
        return { outcome: "invalid", text: `The pattern is longer than ${MAX_PATTERN_BYTES} bytes.` };
      let expression: RegExp;
      try {
        // Models write this flag as Go and Python take it.
        expression = new RegExp(pattern.replace(/^\(\?i\)/, ""), "i");
      } catch (error) {
        return { outcome: "invalid", text: messageOf(error) };
      }
      const hits = await matching(hidden, expression, signal);
      return hits
        ? found(hits, discovery)
        : { outcome: "timeout", text: "The pattern takes too long. Use a simpler one." };
    },
  });
}

/** Never none, since too many tools are hidden whatever the settings say. */
export function searchTools(discovery: Discovery): Tool[] {
  const { use_bm25, use_regex } = discovery;
  return [...(use_bm25 || !use_regex ? [bm25Tool(discovery)] : []), ...(use_regex ? [regexTool(discovery)] : [])];
}
