import { expect } from "vitest";
import { test as base } from "./contract.ts";
import { eventually, sendJson, serve } from "./http.ts";

export const COLLECTOR_KEY = "dummy-collector-key-4-tests";

/** Of the GenAI conventions, the attributes that we may send, with their types. */
const GEN_AI = {
  stringValue: `operation.name provider.name request.model conversation.id agent.id agent.name agent.version tool.name
    tool.type tool.call.id tool.call.arguments tool.call.result system_instructions input.messages output.messages`,
  intValue: `request.max_tokens usage.input_tokens usage.output_tokens usage.cache_read.input_tokens
    usage.cache_creation.input_tokens`,
  arrayValue: "response.finish_reasons",
};

const REQUIRED = {
  chat: ["gen_ai.provider.name", "gen_ai.request.model"],
  execute_tool: ["gen_ai.tool.name"],
  invoke_agent: ["gen_ai.provider.name", "gen_ai.agent.name"],
};

const plain = (value) => value.arrayValue?.values.map(plain) ?? Object.values(value)[0];
const plainAll = (attributes) => Object.fromEntries(attributes.map(({ key, value }) => [key, plain(value)]));
const isId = (id, length) => new RegExp(`^(?!0+$)[0-9a-f]{${length}}$`).test(id);

function attributeProblem({ key, value }) {
  const [type, ...more] = Object.keys(value);
  if (!type || more.length > 0) return `${key} has no single value`;
  const known = !key.startsWith("gen_ai.") || GEN_AI[type]?.split(/\s+/).includes(key.slice("gen_ai.".length));
  return known ? undefined : `${key} is no ${type} of the conventions`;
}

function spanProblem({ traceId, spanId, parentSpanId, name, attributes, status, ...times }) {
  if (!isId(traceId, 32) || !isId(spanId, 16) || (parentSpanId && !isId(parentSpanId, 16))) return "bad id";
  const [start, end] = [times.startTimeUnixNano, times.endTimeUnixNano];
  if (![start, end].every((time) => /^\d{19}$/.test(time)) || BigInt(start) > BigInt(end)) return "bad times";
  const values = plainAll(attributes);
  const required = REQUIRED[values["gen_ai.operation.name"]];
  if (!required?.every((key) => values[key])) return `${name} lacks a required attribute`;
  if (name !== `${values["gen_ai.operation.name"]} ${values[required.at(-1)]}`) return `bad name ${name}`;
  if ((status.code === 2) !== "error.type" in values) return "an error and error.type go together";
  return attributes.map(attributeProblem).find(Boolean);
}

/** An OTLP/HTTP collector that takes JSON, and lists in `violations` what breaks the protocol or the conventions. */
class LocalCollector {
  spans = [];
  violations = [];
  /** All that it was sent. */
  raw = "";
  /** A status to answer with in place of taking spans, or "hang". */
  fault;

  async start() {
    return Object.assign(this, await serve((request, body, response) => this.#handle(request, body, response)));
  }

  /** What `debug.otlp` needs to reach it. */
  get settings() {
    return { endpoint: this.url, headers: { Authorization: `Bearer ${COLLECTOR_KEY}` } };
  }

  /** Waits for the spans of `count` runs, and resolves with all spans as indented names, each under its parent. */
  async tree(count = 1) {
    await eventually(() => expect(this.named("invoke_agent")).toHaveLength(count));
    const under = (parent, indent) =>
      this.spans
        .filter((span) => span.parentSpanId === parent?.spanId && (!parent || span.traceId === parent.traceId))
        .flatMap((span) => [indent + span.name, ...under(span, `${indent}  `)]);
    const lines = under(undefined, "");
    expect(lines).toHaveLength(this.spans.length);
    return lines;
  }

  /** The attributes of the spans whose name begins like this. */
  named(start) {
    return this.spans.filter(({ name }) => name.startsWith(start)).map(({ attributes }) => attributes);
  }

  #handle({ method, url, headers }, body, response) {
    this.raw += body;
    if (this.fault === "hang") return;
    if (this.fault) return sendJson(response, this.fault, {});
    const asked = [method, url, headers["content-type"], headers.authorization].join(" ");
    if (asked !== `POST /v1/traces application/json Bearer ${COLLECTOR_KEY}`) this.violations.push(asked);
    for (const { resource, scopeSpans } of JSON.parse(body).resourceSpans) {
      for (const span of scopeSpans.flatMap(({ spans }) => spans)) {
        const repeated = this.spans.some(({ spanId }) => spanId === span.spanId);
        const problem = repeated ? `${span.name} came twice` : spanProblem(span);
        if (problem) this.violations.push(problem);
        this.spans.push({ ...span, attributes: plainAll(span.attributes), resource: plainAll(resource.attributes) });
      }
    }
    sendJson(response, 200, {});
  }
}

export const test = base.extend({
  collector: async ({ site }, use) => {
    const collector = await new LocalCollector().start();
    await use(collector);
    collector.close();
    expect(collector.violations).toEqual([]);
    expect(site.processes.map(({ stdout, stderr }) => stdout + stderr).join() + collector.raw).not.toContain(
      COLLECTOR_KEY,
    );
  },
});
