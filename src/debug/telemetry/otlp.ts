import { type Attributes, type HrTime, type SpanContext, SpanStatusCode, TraceFlags } from "@opentelemetry/api";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { type Resource, resourceFromAttributes } from "@opentelemetry/resources";
import { BatchSpanProcessor, type SpanExporter } from "@opentelemetry/sdk-trace-base";
import type { Config } from "../../config/schema.ts";
import type { Logger } from "../../log/logger.ts";
import { messageOf } from "../../text/errors.ts";
import type { Masker } from "../../text/mask.ts";
import { Content } from "./content.ts";
import type { Operation } from "./operations.ts";
import { spanOf } from "./spans.ts";

type Settings = Config["debug"]["otlp"] & { endpoint: string };

const PATH = "/v1/traces";

const BATCHES = { scheduledDelayMillis: 1000, maxExportBatchSize: 512, maxQueueSize: 2048 };

/** A span with content can be a hundred times the size. */
const BATCHES_WITH_CONTENT = { ...BATCHES, maxExportBatchSize: 32, maxQueueSize: 512 };

const hrTime = (ms: number): HrTime => [Math.floor(ms / 1000), Math.floor(ms % 1000) * 1e6];

const defined = (attributes: Attributes): Attributes =>
  Object.fromEntries(Object.entries(attributes).filter(([, value]) => value !== undefined));

/** The SDK keeps a failure to itself. This tells of each outage once. */
function exporterFor({ endpoint, headers }: Settings, log: Logger): SpanExporter {
  const url = new URL(endpoint);
  if (!url.pathname.endsWith(PATH)) url.pathname = url.pathname.replace(/\/$/, "") + PATH;
  const exporter = new OTLPTraceExporter({ url: url.href, headers });
  let failing = false;
  return {
    shutdown: () => exporter.shutdown(),
    export(spans, done) {
      exporter.export(spans, (result) => {
        const { error } = result;
        if (error && !failing) {
          log.warn("Spans are being lost, as the collector does not take them. Check debug.otlp.", {
            url: url.origin + url.pathname,
            error: messageOf(error),
          });
        }
        if (!error && failing) log.info("The collector takes spans again");
        failing = error !== undefined;
        done(result);
      });
    },
  };
}

/** Sends operations to a collector in the background. What does not fit in its queue is dropped. */
export class Otlp {
  readonly #processor: BatchSpanProcessor;
  readonly #resource: Resource;
  readonly #content?: Content;
  readonly #scope: { name: string; version: string };

  constructor(settings: Settings, version: string, masker: Masker, log: Logger) {
    const { content, service_name } = settings;
    this.#processor = new BatchSpanProcessor(exporterFor(settings, log), content ? BATCHES_WITH_CONTENT : BATCHES);
    this.#resource = resourceFromAttributes({ "service.name": service_name, "service.version": version });
    this.#content = content ? new Content(masker) : undefined;
    this.#scope = { name: "picoclaw-ts", version };
  }

  /** A finished span goes straight to the processor: a tracer would draw ids of its own. */
  report(operation: Operation): void {
    const { name, kind, traceId, spanId, parentId, error, attributes } = spanOf(operation);
    const { event, durationMs } = operation;
    const contextOf = (id: string): SpanContext => ({ traceId, spanId: id, traceFlags: TraceFlags.SAMPLED });
    this.#processor.onEnd({
      ...{ name, kind, ended: true, resource: this.#resource, instrumentationScope: this.#scope },
      spanContext: () => contextOf(spanId),
      parentSpanContext: parentId ? contextOf(parentId) : undefined,
      ...{ startTime: hrTime(event.at - durationMs), endTime: hrTime(event.at), duration: hrTime(durationMs) },
      status: error ? { code: SpanStatusCode.ERROR, message: error } : { code: SpanStatusCode.UNSET },
      attributes: defined({ ...attributes, ...this.#content?.of(operation) }),
      ...{ links: [], events: [], droppedAttributesCount: 0, droppedEventsCount: 0, droppedLinksCount: 0 },
    });
  }

  /** Sends what is queued. A failure is in the log. */
  close(): Promise<void> {
    return this.#processor.shutdown().catch(() => {});
  }
}
