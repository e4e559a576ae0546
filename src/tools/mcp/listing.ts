import type { Client, RequestOptions } from "@modelcontextprotocol/client";
import * as z from "zod/mini";
import { type JsonObject, objectOr } from "../../run/messages.ts";

export interface Listed {
  name: string;
  description: string;
  schema: JsonObject;
  readOnly: boolean;
  openWorld: boolean;
}

const MAX_PAGES = 200;

/** The client's own check would refuse the whole list for one tool with a sloppy schema. */
const PAGE = z.object({ tools: z.array(z.unknown()), nextCursor: z.nullish(z.string()) });

function listed(entry: unknown): Listed[] {
  const { name, description, title, inputSchema, annotations } = objectOr(entry);
  if (typeof name !== "string") return [];
  const { readOnlyHint, openWorldHint } = objectOr(annotations);
  return [
    {
      name,
      description: String(description || title || name),
      schema: objectOr(inputSchema),
      readOnly: readOnlyHint === true,
      // The protocol's default.
      openWorld: openWorldHint !== false,
    },
  ];
}

/** By name, since a server's own order may change, and with it the prefix that providers cache. */
export async function listTools(client: Client, options: RequestOptions): Promise<Listed[]> {
  if (!client.getServerCapabilities()?.tools) return [];
  const tools = new Map<string, Listed>();
  let cursor: string | undefined;
  for (let pages = 0; pages < MAX_PAGES; pages++) {
    const page = await client.request({ method: "tools/list", params: { cursor } }, PAGE, options);
    for (const tool of page.tools.flatMap(listed)) tools.set(tool.name, tool);
    if (!page.nextCursor) return [...tools.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
    cursor = page.nextCursor;
  }
  throw new Error(`Its list of tools does not end after ${MAX_PAGES} pages.`);
}
