/** The part of JSON Schema that the OpenAPI document uses. */
export interface Schema {
  $ref?: string;
  type?: string | string[];
  format?: string;
  description?: string;
  enum?: unknown[];
  default?: unknown;
  minimum?: number;
  maximum?: number;
  maxLength?: number;
  maxItems?: number;
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  allOf?: Schema[];
}

export interface Field {
  name: string;
  type: string;
  required: boolean;
  notes: string;
}

export type Components = Record<string, Schema>;

function resolve(schema: Schema, components: Components): Schema {
  if (schema.$ref)
    return resolve(components[schema.$ref.split("/").at(-1) ?? ""] ?? {}, components);
  const parts = [schema, ...(schema.allOf ?? []).map((part) => resolve(part, components))];
  const properties = Object.assign({}, ...parts.map((part) => part.properties));
  return Object.assign({}, ...parts, { properties });
}

function typeOf(schema: Schema, components: Components): string {
  if (schema.enum) return schema.enum.map(String).join(" | ");
  if (schema.items) return `list of ${typeOf(resolve(schema.items, components), components)}`;
  return [schema.type ?? "any"]
    .flat()
    .map((type) => (type === "string" && schema.format === "date-time" ? "time" : type))
    .join(" | ");
}

export function fieldOf(
  name: string,
  schema: Schema,
  required: boolean,
  components: Components,
): Field {
  const { description, minimum, maximum, maxLength, maxItems } = schema;
  const notes = [
    description,
    minimum !== undefined && maximum !== undefined && `From ${minimum} to ${maximum}.`,
    maxLength && `Up to ${maxLength} characters.`,
    maxItems && `Up to ${maxItems} items.`,
    schema.default !== undefined && `Default ${JSON.stringify(schema.default)}.`,
  ];
  return {
    name,
    type: typeOf(schema, components),
    required,
    notes: notes.filter(Boolean).join(" "),
  };
}

/** Every field of a schema, nested ones under dotted names. */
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
