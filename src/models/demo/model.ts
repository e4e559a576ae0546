import { type AssistantMessage, textOf, textParts } from "../../run/messages.ts";
import type { Model } from "../../run/model.ts";
import { firstCodePoints } from "../../text/clip.ts";
import { blunder } from "./careless.ts";
import { obey } from "./orders.ts";
import { DEMO } from "./ref.ts";
import { tour } from "./tour.ts";

/** It has no tokeniser, so this is what it calls a token. */
const TOKEN_LENGTH = 4;

const tokensIn = (text: string): number => Math.ceil(text.length / TOKEN_LENGTH);

/** Lets the demo and the failure lab run with no key and no network. */
export const demoModel: Model = {
  ref: DEMO,
  async complete(request, { sending }) {
    const body = JSON.stringify(request);
    await sending(body);
    const whole: AssistantMessage = { role: "assistant", parts: blunder(request) ?? tour(request) ?? obey(request) };
    const text = firstCodePoints(textOf(whole), (request.maxTokens ?? Number.POSITIVE_INFINITY) * TOKEN_LENGTH);
    const cut = text !== textOf(whole);
    const message = cut ? { ...whole, parts: textParts(text) } : whole;
    const response = JSON.stringify(message);
    const usage = { inputTokens: tokensIn(body), cachedInputTokens: 0, outputTokens: tokensIn(text || response) };
    return { ok: true, message, finish: cut ? "length" : "stop", response, usage };
  },
};
