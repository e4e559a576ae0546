import { Counter, collectDefaultMetrics, Histogram, Registry } from "prom-client";
import { modeOf } from "../../run/record.ts";
import type { ModelOperation, Operation, RunOperation, ToolOperation } from "./operations.ts";

/** A series stays until the process ends. Members may name any model, MCP servers any tool, and imports any agent. */
const MAX_VALUES = 200;

const SECONDS = [0.01, 0.05, 0.25, 1, 2.5, 5, 10, 30, 60, 120, 300, 900];

/** Lets the first so many values through. */
function bounded(): (value: string) => string {
  const seen = new Set<string>();
  return (value) => {
    if (seen.size < MAX_VALUES) seen.add(value);
    return seen.has(value) ? value : "(other)";
  };
}

/** Counts the operations of this process, for Prometheus. No label names a chat or a person. */
export class Metrics {
  readonly #registry = new Registry();
  readonly #model = bounded();
  readonly #tool = bounded();
  readonly #agent = bounded();
  readonly #channel = bounded();

  readonly #runs = this.#counter("runs", "Runs that have ended", "agent channel trigger mode status reason");
  readonly #runTime = this.#histogram("run", "A run's time, waits included", "agent trigger mode");
  readonly #attempts = this.#counter("model_calls", "Attempts to ask a model", "provider model outcome");
  readonly #attemptTime = this.#histogram("model_call", "An attempt's time", "provider model");
  readonly #tokens = this.#counter("tokens", "Tokens. The cached are among the input", "provider model type");
  readonly #cost = this.#counter("cost_usd", "The cost of attempts with a price", "agent provider model credential");
  readonly #calls = this.#counter("tool_calls", "Calls of tools", "tool outcome");
  readonly #callTime = this.#histogram("tool_call", "The time of a call that ran", "tool");

  constructor() {
    collectDefaultMetrics({ register: this.#registry });
  }

  report(operation: Operation): void {
    if (operation.kind === "model") this.#countAttempt(operation);
    else if (operation.kind === "tool") this.#countCall(operation);
    else this.#countRun(operation);
  }

  readonly page = async (): Promise<{ type: string; text: string }> => ({
    type: this.#registry.contentType,
    text: await this.#registry.metrics(),
  });

  #countAttempt({ model: { provider, id, credential = "" }, event, durationMs, state }: ModelOperation): void {
    const labels = { provider, model: this.#model(id) };
    const { usage, costUsd } = event;
    this.#attempts.inc({ ...labels, outcome: event.type === "model.failed" ? event.failure.kind : "ok" });
    this.#attemptTime.observe(labels, durationMs / 1000);
    const agent = this.#agent(state.start.agentId);
    if (costUsd !== undefined) this.#cost.inc({ agent, ...labels, credential }, costUsd);
    if (!usage) return;
    const counts = { input: usage.inputTokens, cached_input: usage.cachedInputTokens, output: usage.outputTokens };
    for (const [type, count] of Object.entries(counts)) this.#tokens.inc({ ...labels, type }, count);
  }

  #countCall({ tool: name, event: { outcome, durationMs } }: ToolOperation): void {
    const tool = this.#tool(name);
    this.#calls.inc({ tool, outcome });
    if (durationMs !== undefined) this.#callTime.observe({ tool }, durationMs / 1000);
  }

  #countRun({ event: { status, reason }, durationMs, state: { start } }: RunOperation): void {
    const labels = { agent: this.#agent(start.agentId), trigger: start.trigger.kind, mode: modeOf(start) };
    this.#runs.inc({ ...labels, channel: this.#channel(start.replyTo.channel), status, reason });
    this.#runTime.observe(labels, durationMs / 1000);
  }

  #counter(name: string, help: string, labels: string): Counter {
    return new Counter({ name: `picoclaw_${name}_total`, ...this.#described(help, labels) });
  }

  #histogram(name: string, help: string, labels: string): Histogram {
    return new Histogram({
      name: `picoclaw_${name}_duration_seconds`,
      buckets: SECONDS,
      ...this.#described(help, labels),
    });
  }

  #described(help: string, labels: string): { help: string; labelNames: string[]; registers: Registry[] } {
    return { help, labelNames: labels.split(" "), registers: [this.#registry] };
  }
}
