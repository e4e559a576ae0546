import { systemPrompt } from "../agent/prompt.ts";
import { type Fields, LOGGED_STRING_LENGTH, type Logger } from "../log/logger.ts";
import type { RunEvent } from "../run/events.ts";
import { callsOf, textOf } from "../run/messages.ts";
import type { RunState } from "../run/state.ts";
import { clip } from "../text/clip.ts";
import type { Masker } from "../text/mask.ts";
import { argumentsPreview } from "./feedback/progress.ts";
import type { View } from "./recorder.ts";

type Write = (level: "debug" | "info" | "warn" | "error", message: string, fields: Fields) => void;

interface Context {
  write: Write;
  log: Logger;
  masker: Masker;
}

/** Iterations count from 1. A round's calls belong to the iteration of the reply that asked for them. */
function describe(event: RunEvent, state: RunState, { write, log, masker }: Context): void {
  const agent_id = state.start.agentId;
  const excerpt = (text: string, length: number): string => clip(masker.text(text), length);
  switch (event.type) {
    case "run.started": {
      const { principal, replyTo, body } = event;
      if (!log.enabled("info")) return;
      write("info", `Processing message from ${principal.id}: ${excerpt(textOf(body.input), 80)}`, {
        channel: replyTo.channel,
        chat_id: replyTo.chat,
        sender_id: principal.id,
      });
      write("debug", "System prompt preview", { preview: systemPrompt(body.prompt) });
      return;
    }
    case "run.resumed":
      write("warn", "Resuming an interrupted turn", { resumes: state.resumes });
      return;
    case "run.signalled":
      write("info", "Signal received", { signal: event.signal.kind });
      return;
    case "run.waiting":
      write("info", "Waiting to retry", {
        retry: state.retries,
        backoff_ms: Math.max(0, event.until - event.at),
      });
      return;
    case "run.steered":
      write("info", `Steered by a new message: ${excerpt(textOf(event.body.input), 80)}`, {
        skipped_calls: state.openCalls.length,
      });
      return;
    case "file.received":
      if (event.outcome === "ok")
        write("info", "File received", { duration_ms: event.durationMs, transcriber: event.transcriber?.name });
      else write("warn", "File refused", { error: event.body.says });
      return;
    case "images.dropped":
      write(
        "warn",
        "The model refused a picture, so it is left out. Set agents.defaults.image_model to a model that sees",
        { model: state.start.model.name },
      );
      return;
    case "approval.requested":
      write("info", "Waiting for approval", {
        tool: event.tool,
        code: event.callId,
        asked: state.start.approval?.ask.length,
      });
      return;
    case "approval.decided":
      write("info", "Approval decided", { tool: event.tool, code: event.callId, verdict: event.verdict, by: event.by });
      return;
    case "context.compacted":
      write("warn", "Context window exceeded, leaving out older turns", { kept_turns: event.keptTurns });
      return;
    case "max_tokens.dropped":
      write("warn", "The model refused max_tokens as too large, so it is left out. Lower agents.defaults.max_tokens", {
        max_tokens: state.start.settings.maxTokens,
      });
      return;
    case "model.requested": {
      if (!log.enabled("debug")) return;
      const { messages, tools = [] } = JSON.parse(event.body.request);
      write("debug", "LLM request", {
        agent_id,
        iteration: event.round + 1,
        model: event.model.name,
        messages_count: messages.length,
        tools_count: tools.length,
        max_tokens: state.maxTokens,
      });
      write("debug", "Full LLM request", {
        iteration: event.round + 1,
        messages_json: messages,
        tools_json: tools,
      });
      return;
    }
    case "model.failed": {
      const { round, failure, body } = event;
      write("warn", "LLM call failed", {
        iteration: round + 1,
        model: state.start.model.name,
        reason: failure.kind,
        error: body.error,
      });
      return;
    }
    case "model.replied": {
      const { usage, durationMs } = event;
      const tools = callsOf(event.body.message).map(({ name }) => name);
      const tokens = { prompt_tokens: usage?.inputTokens, completion_tokens: usage?.outputTokens };
      write("debug", "LLM response", {
        iteration: state.round,
        tool_calls: tools.length,
        ...tokens,
        duration_ms: durationMs,
      });
      if (tools.length > 0)
        write("info", "LLM requested tool calls", { tools, count: tools.length, iteration: state.round });
      return;
    }
    case "tool.started": {
      const [call] = state.openCalls;
      if (!call || !log.enabled("info")) return;
      const message = `Tool call: ${call.name}(${argumentsPreview(call, LOGGED_STRING_LENGTH, masker)})`;
      write("info", message, { tool: call.name, iteration: state.round });
      return;
    }
    case "tool.finished": {
      const { tool, outcome, durationMs, body } = event;
      const fields = { tool, outcome, duration_ms: durationMs };
      if (outcome === "ok") write("info", "Tool execution completed", fields);
      else
        write(outcome === "cancelled" || outcome === "skipped" ? "info" : "warn", "Tool execution failed", {
          ...fields,
          error: body.reason ?? body.text,
        });
      write("debug", "Tool result preview", { preview: body.text, tool });
      if (event.forwarded) write("debug", "Sent tool result to user", { tool, content_len: event.forwarded.size });
      if (state.openCalls.length === 0)
        write("debug", "TTL tick after tool execution", { agent_id, iteration: state.round });
      return;
    }
    case "run.ended": {
      const { status, reason, at, body } = event;
      const fields = { status, reason, iterations: state.round, duration_ms: at - state.start.at };
      if (status === "failed") write("error", "Turn failed", fields);
      else if (log.enabled("info")) write("info", `Response: ${excerpt(body.text, 120)}`, fields);
    }
  }
}

export function logView(log: Logger, masker: Masker): View {
  return (run) => {
    const write: Write = (level, message, fields) => log[level](message, { ...fields, run });
    return { saw: (event, state) => describe(event, state, { write, log, masker }) };
  };
}
