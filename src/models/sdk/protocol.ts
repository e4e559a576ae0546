import type { LanguageModelV3, LanguageModelV3CallOptions } from "@ai-sdk/provider";
import type { AssistantMessage, JsonObject } from "../../run/messages.ts";
import type { ModelRequest } from "../../run/model.ts";

export type StreamEvent = Record<string, unknown>;

/** What the SDK is made with. The real address and key never pass through it, and it reads neither from the environment. */
export interface SdkSettings {
  apiKey: string;
  baseURL: string;
  headers: Record<string, string>;
  fetch: typeof fetch;
}

/** What sets one protocol apart from the others that go through the AI SDK. */
export interface Protocol {
  /** For errors. */
  title: string;
  /** The SDK's key for this protocol's options and metadata. */
  vendor: string;
  /** From the base, with its query. */
  path: string;
  /** The field of the request that holds the history. */
  historyField: string;
  /** Goes between two texts of one reply. */
  textSeparator?: string;
  create(settings: SdkSettings): LanguageModelV3;
  /** What goes with a part of a reply when it is sent back, given what came with it. Reasoning with nothing is left out. */
  replayed?(
    part: AssistantMessage["parts"][number],
    message: AssistantMessage,
    own?: JsonObject,
  ): JsonObject | undefined;
  /** Changes the call as the protocol needs. `fields` go into the body as they are. */
  adapt(call: LanguageModelV3CallOptions, request: ModelRequest): LanguageModelV3CallOptions & { fields?: JsonObject };
  /** Whether signatures cover the history before them. */
  signsHistory?: boolean;
  /** Whether an event is one of this protocol's. */
  knows(event: StreamEvent): boolean;
  /** Whether a reply is whole with this event. */
  endsWith(event: StreamEvent): boolean;
}
