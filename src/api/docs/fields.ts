/** Covers the part of JSON Schema that the OpenAPI document uses. */
export interface Schema {
  $ref?: string;
  type?: string | string[];
  format?: string;
  description?: string;
  enum?: unknown[];
  default?: unknown;
  minimum?: number;
  maximum?: number;
  minLength?: number;
  maxLength?: number;
  minItems?: number;
  pattern?: string;
  maxItems?: number;
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  allOf?: Schema[];
  anyOf?: Schema[];
}

export interface Field {
  name: string;
  type: string;
  required: boolean;
  notes: string;
  pattern?: string;
}

export type Components = Record<string, Schema>;

function resolve(schema: Schema, components: Components): Schema {
  if (schema.$ref)
    return resolve(components[schema.$ref.split("/").at(-1) ?? ""] ?? {}, components);
  const parts = [schema, ...(schema.allOf ?? []).map((part) => resolve(part, components))];
  const choices = (schema.anyOf ?? []).map((choice) => resolve(choice, components));
  const properties = Object.assign({}, ...[...parts, ...choices].map((part) => part.properties));
  return Object.assign({}, ...parts, { properties });
}

function typeOf(schema: Schema, components: Components): string {
  if (schema.enum) return schema.enum.map(String).join(" | ");
  if (schema.anyOf) {
    const types = schema.anyOf.map((choice) => typeOf(resolve(choice, components), components));
    return [...new Set(types)].join(" | ");
  }
  if (schema.items) return `list of ${typeOf(resolve(schema.items, components), components)}`;
  return [schema.type ?? "any"]
    .flat()
    .map((type) => (type === "string" && schema.format === "date-time" ? "time" : type))
    .join(" | ");
}

function range(least: number | undefined, most: number | undefined, unit = ""): string | undefined {
  // Zod gives an integer that has no limit the widest range that JavaScript can hold exactly.
  if (most === undefined || most === Number.MAX_SAFE_INTEGER)
    return least === undefined || least === Number.MIN_SAFE_INTEGER
      ? undefined
      : `At least ${least}${unit}.`;
  return least === undefined ? `Up to ${most}${unit}.` : `From ${least} to ${most}${unit}.`;
}

export function fieldOf(
  name: string,
  schema: Schema,
  required: boolean,
  components: Components,
): Field {
  const { items } = schema;
  const notes = [
    schema.description,
    range(schema.minimum, schema.maximum),
    range(schema.minLength, schema.maxLength, " characters"),
    range(schema.minItems, schema.maxItems, " items"),
    range(items?.minLength, items?.maxLength, " characters each"),
    schema.default !== undefined && `Default ${JSON.stringify(schema.default)}.`,
  ];
  return {
    name,
    type: typeOf(schema, components),
    required,
    notes: notes.filter(Boolean).join(" "),
    // A format, such as a time's, says more than the pattern that comes with it.
    pattern: schema.format ? undefined : (schema.pattern ?? items?.pattern),
  };
}

/** Lists every field of a schema, with nested fields under dotted names. */
export function fieldsOf(schema: Schema, components: Components, path = ""): Field[] {
  const { properties = {}, required = [] } = resolve(schema, components);
  return Object.entries(properties).flatMap(([name, property]) => {
    const resolved = resolve(property, components);
    const inner = resolved.items
      ? fieldsOf(resolved.items, components, `${path}${name}[].`)
      : fieldsOf(resolved, components, `${path}${name}.`);
    return [fieldOf(path + name, resolved, required.includes(name), components), ...inner];
  });
}
