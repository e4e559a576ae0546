import { en } from "zod/locales";
import * as z from "zod/mini";
import { refusalOf } from "../debug/refusal.ts";
import { mapLeaves } from "../text/json.ts";
import { DEFAULT_SECONDS, MAX_SECONDS } from "./limits.ts";

/** With no underscore in it, no two plugins can make the same tool name. The longest such name has 64 characters. */
export const NAME = /^[a-z][a-z0-9-]{0,23}$/;
const TOOL_NAME = /^[a-z][a-z0-9_]{0,31}$/;

export const toolName = (plugin: string, tool: string): string => `plugin_${plugin}_${tool}`;

const words = (max: number) => z.string().check(z.trim(), z.minLength(1), z.maxLength(max));

/** Spelt as a URL spells it, so that comparing text is enough. */
const isHost = (host: string): boolean =>
  /^[\w.:[\]-]+$/.test(host) &&
  ["http", "https"].every(
    (scheme) => URL.canParse(`${scheme}://${host}`) && new URL(`${scheme}://${host}`).host === host,
  );

const HOST = "give a host such as api.example.com, with no scheme, path or *, and a port only if it is not 80 or 443";

export const Permissions = z.strictObject({
  files: z._default(z.array(z.enum(["read", "write"])), []),
  network: z._default(z.array(z.string().check(z.toLowerCase(), z.refine(isHost, HOST))), []),
});

const type = z.enum(["string", "number", "integer", "boolean", "array", "object", "null"]);

/** A provider refuses a whole request over one malformed schema, which would silence every chat. */
const Schema: z.ZodMiniType = z.lazy(() =>
  z
    .looseObject({
      type: z.optional(z.union([type, z.array(type)], "this is not a type of JSON Schema")),
      description: z.optional(z.string()),
      enum: z.optional(z.array(z.unknown())),
      items: z.optional(Schema),
      ...members,
    })
    .check(z.refine(({ type, items }) => Boolean(items) || ![type].flat().includes("array"), "an array needs items")),
);

const members = {
  properties: z.optional(z.record(z.string().check(z.regex(/^[\w.-]{1,64}$/)), Schema)),
  required: z.optional(z.array(z.string())),
  additionalProperties: z.optional(z.union([z.boolean(), Schema])),
  ...Object.fromEntries(["anyOf", "oneOf", "allOf"].map((key) => [key, z.optional(z.array(Schema))])),
  ...Object.fromEntries(["$defs", "definitions"].map((key) => [key, z.optional(z.record(z.string(), Schema))])),
};

const ToolEntry = z.strictObject({
  name: z.string().check(z.regex(TOOL_NAME, "use up to 32 of a-z, 0-9 and _, starting with a letter")),
  description: words(1024),
  parameters: z._default(z.looseObject({ type: z.literal("object"), ...members }), { type: "object", properties: {} }),
});

export const Manifest = z.strictObject({
  name: z.string().check(z.regex(NAME, "use up to 24 of a-z, 0-9 and -, starting with a letter")),
  version: words(32),
  description: words(500),
  tools: z.array(ToolEntry).check(
    z.minLength(1),
    z.maxLength(32),
    z.refine((tools) => new Set(tools.map(({ name }) => name)).size === tools.length, "two have the same name"),
  ),
  permissions: z.prefault(Permissions, {}),
  timeout_seconds: z._default(z.number().check(z.minimum(1), z.maximum(MAX_SECONDS)), DEFAULT_SECONDS),
});

export type Manifest = z.infer<typeof Manifest>;

export function checked<Value>(schema: z.ZodMiniType<Value>, given: unknown, what: string): Value {
  // The copy also ends at a depth that the stack can take.
  const plain = mapLeaves(given, (leaf) => (typeof leaf === "string" ? leaf.toWellFormed() : leaf));
  const { data, error } = schema.safeParse(plain, { error: en().localeError });
  if (!error) return data;
  throw refusalOf(error.issues, `${what} is not valid: `);
}
