import { type Json, type JsonObject, listOr, objectOr } from "../../run/messages.ts";

function followed(node: Json, root: JsonObject): JsonObject {
  const { $ref } = objectOr(node);
  if (typeof $ref !== "string") return objectOr(node);
  const [, ...path] = $ref.split("/");
  return path.reduce((parent, key) => objectOr(parent[key]), root);
}

/**
 * Providers refuse a whole request for one tool whose schema is not a plain object at the top. So alternatives there
 * become one object with all their properties, and the server judges what it is sent.
 */
export function parametersOf(schema: JsonObject): JsonObject {
  const { $schema: _, not: __, enum: ___, required: ____, $ref, allOf, anyOf, oneOf, ...rest } = schema;
  const branches = (nodes: Json[]): JsonObject[] => nodes.map((node) => followed(node, schema));
  const always = [...branches([...($ref ? [{ $ref }] : []), ...listOr(allOf)]), schema];
  const choices = branches([...listOr(anyOf), ...listOr(oneOf)]);
  const properties: JsonObject = {};
  for (const [key, value] of choices.flatMap((choice) => Object.entries(objectOr(choice.properties)))) {
    const known = properties[key];
    const differs = known !== undefined && JSON.stringify(known) !== JSON.stringify(value);
    properties[key] = differs ? { anyOf: [known, value] } : value;
  }
  Object.assign(properties, ...always.map((part) => objectOr(part.properties)));
  const required = [...new Set(always.flatMap((part) => listOr(part.required)))];
  return { ...rest, type: "object", properties, ...(required.length > 0 && { required }) };
}

/** Models write null for an optional parameter that they mean to leave out. It stays where the schema allows it. */
export function withoutIdleNulls(args: JsonObject, { properties }: JsonObject): JsonObject {
  const refusesNull = (key: string): boolean => {
    const schema = JSON.stringify(objectOr(properties)[key] ?? {});
    return schema.includes('"type":') && !/"null"|"nullable":true/.test(schema);
  };
  return Object.fromEntries(Object.entries(args).filter(([key, value]) => value !== null || !refusesNull(key)));
}
