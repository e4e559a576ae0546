import type { JsonObject, Taint, ToolOutcome } from "./messages.ts";
import type { Address, Principal } from "./principal.ts";
import type { Assignment } from "./tasks.ts";

export interface ToolSpec {
  name: string;
  description: string;
  /** JSON Schema. */
  parameters: JsonObject;
}

/** What a tool can touch. Access rules read this and never a tool's name. */
export type Reach =
  | "read_files"
  | "write_files"
  /** Reads from elsewhere. */
  | "network"
  /** Commands that can change only the run's folder, and reach the network. */
  | "sandbox"
  | "host"
  /** Changes things in another program. */
  | "service"
  | "own_chat"
  | "other_chats";

/** Something for a chat. It enters the outbox with the tool's result, so a crash neither loses nor repeats it. */
export interface Forward {
  to: Address;
  text?: string;
  file?: { name: string; bytes: Uint8Array };
}

/** A file that the gateway has put in a run's folder unasked. */
export interface SavedFile {
  root: string;
  path: string;
}

export interface ToolResult {
  outcome: ToolOutcome;
  text: string;
  /** A few words for the chat on why it failed, where the first line of `text` would not say. */
  reason?: string;
  forward?: Forward;
  saved?: SavedFile[];
  /** Hidden tools that the model may now call. */
  reveals?: string[];
  /** In place of `text`: the call's result is what becomes of this. */
  assigns?: Assignment;
  /** Likewise: the call's result is what the person answers. */
  asks?: true;
  taints?: Taint[];
  /** Of a model that the tool has asked, if its price is known. */
  costUsd?: number;
}

export interface ToolContext {
  principal: Principal;
  /** The conversation's key. What a tool keeps between calls belongs to one conversation. */
  conversation: string;
  /** Of all that the run has read. */
  taints: readonly Taint[];
  /** The run's tools that are not offered until a search reveals them. */
  hidden: readonly ToolSpec[];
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
  /** Values of its `action` parameter that only look, and so never wait for approval. */
  looks?: readonly string[];
  /** Set if its results hold what anyone on the web could have written. */
  brings?: "web";
  /** Set if it brings about other runs, now or later, or waits for a person. */
  defers?: boolean;
  /** The name of the plugin that it comes from. */
  plugin?: string;
  run(args: JsonObject, context: ToolContext): Promise<ToolResult>;
}

export interface Offer {
  tools: Tool[];
  /** The names of those that a search must reveal first. */
  hidden: string[];
  /** For the prompt: what there is to search for, and which servers are down. Empty if there is nothing to say. */
  note: string;
}

/** Tools that come and go with other programs. */
export interface ToolSource {
  /** Resolves once every server has connected or failed, or the wait after start is over. Never rejects. */
  settled(signal: AbortSignal): Promise<void>;
  /** As things stand, from all servers or from those named. If more than `room` would show, all are hidden. */
  offer(servers?: readonly string[], allows?: (tool: string) => boolean, room?: number): Offer;
  /** All that any offer could hold. */
  all(): Tool[];
  close(): Promise<void>;
}
