import * as z from "zod/mini";
import { type JsonObject, objectOr } from "../../run/messages.ts";
import * as playground from "./playground-schemas.ts";
import { type Route, readsQuery } from "./route.ts";
import { Failure, NAMED as OF_RUNS } from "./schemas.ts";

const NAMED = { ...OF_RUNS, ...playground.NAMED };

const PARAMETER = /:(\w+)/g;

/** Each schema in JSON Schema, with the named ones as references. */
function described(routes: readonly Route[]): { components: JsonObject; of(schema?: z.ZodMiniType): JsonObject } {
  const registry = z.registry<{ id: string }>();
  for (const [id, schema] of Object.entries(NAMED)) registry.add(schema, { id });
  for (const { operation, input, answer } of routes) {
    if (input && !registry.has(input)) registry.add(input, { id: `${operation}.input` });
    if (answer && !registry.has(answer)) registry.add(answer, { id: `${operation}.answer` });
  }
  const uri = (id: string): string => `#/components/schemas/${id}`;
  const { schemas } = z.toJSONSchema(registry, { uri });
  const bare = (id: string): JsonObject => {
    const { $schema, $id, id: _, ...schema } = objectOr(schemas[id]);
    return schema;
  };
  return {
    components: Object.fromEntries(Object.keys(NAMED).map((id) => [id, bare(id)])),
    of(schema) {
      const id = schema && registry.get(schema)?.id;
      return !id ? { type: "string" } : id in NAMED ? { $ref: uri(id) } : bare(id);
    },
  };
}

function queryOf({ properties, required }: JsonObject): object[] {
  return Object.entries(objectOr(properties)).map(([name, schema]) => ({
    ...{ name, in: "query", schema },
    required: Array.isArray(required) && required.includes(name),
  }));
}

export function openApi(routes: readonly Route[], version: string): object {
  const { components, of } = described(routes);
  const content = (schema?: z.ZodMiniType, type = "application/json"): object => ({ [type]: { schema: of(schema) } });
  const paths: Record<string, Record<string, object>> = {
    "/health": { get: { operationId: "health", security: [], responses: { 200: { description: "It is up" } } } },
  };
  for (const route of routes) {
    const { method, path, operation, summary, scope, takes, input, answer, mediaType } = route;
    const body = takes ? content(undefined, takes) : input && !readsQuery(route) ? content(input) : undefined;
    const inPath = [...path.matchAll(PARAMETER)].map(([, name]) => ({
      ...{ name, in: "path", required: true, schema: { type: "string" } },
      description: path.startsWith("/api/runs") ? "An id, or a unique prefix of one" : undefined,
    }));
    const key = path.replace(PARAMETER, "{$1}");
    paths[key] = {
      ...paths[key],
      [method]: {
        operationId: operation,
        summary,
        description: `Needs the scope ${scope}.`,
        parameters: [...inPath, ...(readsQuery(route) && input ? queryOf(of(input)) : [])],
        requestBody: body && { required: true, content: body },
        responses: {
          200: { description: "Done", content: content(answer, mediaType) },
          default: { description: "Refused, with the cause", content: content(Failure) },
        },
      },
    };
  }
  return {
    openapi: "3.1.0",
    info: { title: "picoclaw-ts debug service", version },
    security: [{ token: [] }],
    paths,
    components: { schemas: components, securitySchemes: { token: { type: "http", scheme: "bearer" } } },
  };
}
