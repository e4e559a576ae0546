import { createOpenAI } from "@ai-sdk/openai";
import type { Model } from "../../run/model.ts";
import type { Connection } from "../connection.ts";
import { effortOf } from "../effort.ts";
import { sdkModel } from "./model.ts";

export function modelOver(connection: Connection): Model {
  const { id } = connection.ref;
  const effort = effortOf(connection.thinking, id);
  // A deployment's name need not say that its model reasons, so a level is taken to say it.
  const reasoning = effort && { reasoningEffort: effort, forceReasoning: true };
  return sdkModel(connection, {
    title: "OpenAI Responses",
    vendor: "openai",
    path: "/responses",
    historyField: "input",
    textSeparator: "\n\n",
    create: (settings) => createOpenAI(settings).responses(id),
    replayed(part, _, own) {
      if (part.type === "reasoning") return own;
      // With its id, a message is refused unless its reasoning comes too. Its phase holds for any model.
      const { phase } = (part.provider?.responses?.data ?? {}) as { phase?: string };
      return phase ? { phase } : undefined;
    },
    adapt: (call) => ({
      ...call,
      // Left unsaid it is on, and makes every optional parameter a required one.
      tools: call.tools?.map((tool) => ({ ...tool, strict: false })),
      providerOptions: { openai: { store: false, ...reasoning } },
    }),
    knows: ({ type }) => String(type).startsWith("response."),
    endsWith: ({ type }) => type === "response.completed" || type === "response.incomplete",
  });
}
