import type { JsonObject, ToolOutcome } from "./messages.ts";
import type { Address, Principal } from "./principal.ts";

export interface ToolSpec {
  name: string;
  description: string;
  /** JSON Schema. */
  parameters: JsonObject;
}

/** What a tool can touch. Access rules read this and never a tool's name. */
export type Reach = "read_files" | "write_files" | "network" | "host" | "own_chat" | "other_chats";

/** Something for a chat. It enters the outbox with the tool's result, so a crash neither loses nor repeats it. */
export interface Forward {
  to: Address;
  text?: string;
  file?: { name: string; bytes: Uint8Array };
}

export interface ToolResult {
  outcome: ToolOutcome;
  text: string;
  /** A few words for the chat on why it failed, where the first line of `text` would not say. */
  reason?: string;
  forward?: Forward;
}

export interface ToolContext {
  principal: Principal;
  /** The folder that relative paths start from. */
  root: string;
  /** The asking chat, and the largest file that it takes. */
  replyTo: Address;
  maxUpload: number;
  signal: AbortSignal;
  /** Removes configured secrets. A tool that shortens text calls it first, so that no half of one is left. */
  redact(text: string): string;
}

export interface Tool extends ToolSpec {
  reach: Reach;
  /** Whether running it twice does no harm, and so whether a crash may be mended by running it again. */
  repeatable: boolean;
  run(args: JsonObject, context: ToolContext): Promise<ToolResult>;
}
