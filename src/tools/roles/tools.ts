import * as z from "zod/mini";
import type { Tool } from "../../run/tool.ts";
import { defineTool, integer, path, string } from "../define.ts";
import type { SearchOptions } from "../memory/search.ts";
import type { DrawOptions } from "./draw.ts";
import type { OcrOptions } from "./ocr.ts";

// Only what the model is told. What each tool does loads with its first call.

const words = (description: string) => string(description).check(z.trim(), z.minLength(1));

export function ocrTool(options: OcrOptions): Tool {
  return defineTool({
    name: "ocr",
    description: "Read the text in an image file: a PNG, JPEG, GIF or WebP.",
    reach: "read_files",
    repeatable: true,
    parameters: { path: path() },
    run: async (args, context) => (await import("./ocr.ts")).readImage(args.path, options, context),
  });
}

export function generateImageTool(options: DrawOptions): Tool {
  return defineTool({
    name: "generate_image",
    description: "Draw a picture from a description, and save it as a new file.",
    reach: "write_files",
    repeatable: false,
    parameters: {
      prompt: words("What to draw, in full. The model that draws sees nothing else."),
      path: z.optional(string("Where to save it, relative to the workspace. The extension follows from the picture.")),
      size: z.optional(string("Width and height in pixels, such as 1024x1024. Best left out.")),
    },
    run: async (args, context) => (await import("./draw.ts")).draw(args, options, context),
  });
}

export function memorySearchTool(options: SearchOptions): Tool {
  return defineTool({
    name: "memory_search",
    description:
      "Search your memory, and the Markdown and text notes in the workspace. Use it before you answer about earlier work, decisions, people or preferences.",
    reach: "read_files",
    repeatable: true,
    parameters: {
      query: words("What to look for, in the language of the notes.").check(z.maxLength(1000)),
      limit: integer(1, "The most passages to return, up to 20. The default is 5."),
    },
    run: async ({ query, limit = 5 }, context) =>
      (await import("../memory/search.ts")).search(query, Math.min(limit, 20), options, context),
  });
}
