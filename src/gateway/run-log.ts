import { systemPrompt } from "../agent/prompt.ts";
import { type Fields, LOGGED_STRING_LENGTH, type Logger } from "../log/logger.ts";
import type { RunEvent } from "../run/events.ts";
import { callsOf, textOf } from "../run/messages.ts";
import type { RunState } from "../run/state.ts";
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
  switch (event.type) {
    case "run.started": {
      const { principal, replyTo, body } = event;
      write("info", "Processing message", {
        channel: replyTo.channel,
        chat_id: replyTo.chat,
        sender_id: principal.id,
        text: textOf(body.input),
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
    case "context.compacted":
      write("warn", "Context window exceeded, leaving out older turns", { kept_turns: event.keptTurns });
      return;
    case "model.requested": {
      if (!log.enabled("debug")) return;
      const { messages, tools = [] } = JSON.parse(event.body.request);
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
      write("info", outcome === "ok" ? "Tool execution completed" : "Tool execution failed", {
        tool,
        outcome,
        duration_ms: durationMs,
      });
      write("debug", "Tool result preview", { preview: body.text, tool });
      if (state.openCalls.length === 0)
        write("debug", "TTL tick after tool execution", { agent_id, iteration: state.round });
      return;
    }
    case "run.ended": {
      const { status, reason, at } = event;
      const fields = { status, reason, iterations: state.round, duration_ms: at - state.start.at };
      if (status === "failed") write("error", "Turn failed", fields);
      else write("info", "Turn ended", fields);
    }
  }
}

export function logView(log: Logger, masker: Masker): View {
  return (run) => {
    const write: Write = (level, message, fields) => log[level](message, { ...fields, run });
    return (event, state) => describe(event, state, { write, log, masker });
  };
}
