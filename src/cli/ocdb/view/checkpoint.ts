import type { CheckpointDetail, TraceMessage } from "../../../client/index.ts";
import { dim, joined, type Page, styled } from "./page.ts";
import { quote } from "./quotes.ts";
import { moment, number, size, state } from "./words.ts";

export const RECONSTRUCTED = "No provider was sent this request: it was put together from the record.";

function showMessage(page: Page, message: TraceMessage): void {
  const { role, callId, content, reasoning, images = [], toolCalls = [], context } = message;
  const under = page.indented;
  const aside = (title: string, text: string): void => {
    under.line(dim(title));
    quote(under, text, true);
  };
  page.line(joined(" ", styled("bold", role), callId && dim(`for ${callId}`)));
  if (content || toolCalls.length === 0) quote(under, content, true);
  if (images.length > 0) under.line(dim(`with pictures: ${images.join(", ")}`));
  if (context) aside("with the runtime context", JSON.stringify(context));
  if (reasoning) aside("after the reasoning", reasoning);
  for (const call of toolCalls) aside(`calls ${call.name} as ${call.callId}`, call.arguments);
}

/** Nothing is shortened: whoever opens a checkpoint has come for the detail. */
export function showCheckpoint(page: Page, checkpoint: CheckpointDetail): void {
  const { settings, messages, outcome } = checkpoint;
  page.line(styled("bold", `Checkpoint ${checkpoint.checkpointId}`));
  page.blank();
  page.indented.fields([
    ["Run", checkpoint.runId],
    ["Type", checkpoint.type],
    ["Step", String(checkpoint.step)],
    ["Time", moment(checkpoint.at)],
    ["Tool", checkpoint.callId && checkpoint.subject],
    ["Outcome", outcome && state(outcome)],
  ]);
  page.section("Settings").fields([
    ["Model", `${settings.provider}/${settings.model}`],
    ["Max tokens", settings.maxTokens === null ? dim("the default") : number(settings.maxTokens)],
    ["Temperature", settings.temperature === null ? dim("the default") : String(settings.temperature)],
    ["Tools", settings.tools.join(", ") || dim("none")],
  ]);
  if (messages.length > 0) {
    const list = page.section(`Messages (${messages.length})`);
    for (const message of messages) showMessage(list, message);
  }
  const { error, arguments: args, result, request, response, reconstructed } = checkpoint;
  const texts = { Error: error, Arguments: args, Result: result, Request: request, Response: response };
  for (const [title, text] of Object.entries(texts)) {
    if (text === undefined) continue;
    const under = page.section(title, size(Buffer.byteLength(text)));
    if (reconstructed) under.line(styled("yellow", RECONSTRUCTED));
    quote(under, text, true);
  }
}
