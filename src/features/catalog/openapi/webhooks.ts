import { MAX_TYPE_DESCRIPTION } from "../../../contract/event-types.js";
import { EventTypeName } from "../../../contract/events.js";
import type { ErrorMessage } from "../../../contract/messages/message.js";
import { say } from "../../../contract/problem.js";
import { bundleSchema } from "./bundle.js";
import { ENFORCE } from "./extensions.js";
import { Flaw, memberIn, membersIn, type Part, textIn } from "./parts.js";
import type { Reading } from "./reading.js";
import type { References } from "./references.js";

/* Finds, in an OpenAPI document, the parts that describe each event type. */

export interface Webhook {
  name: string;
  operation: Part;
  description?: Part;
  example?: Part;
  schema?: Part;
  /** This is unset if the document doesn't say. */
  enforce?: boolean;
  deprecated: boolean;
  notes: ErrorMessage[];
}

const METHODS = ["post", "put", "patch", "get", "delete"];

/** Returns each path item by its key. Where both sections have a key, `webhooks` wins. */
export function pathItemsIn(
  document: Part,
  references: References,
  mayBeEmpty: boolean,
): Map<string, Part> {
  const version = memberIn(document, "openapi");
  if (!/^3\.[01](\.|$)/.test(textIn(version) ?? ""))
    throw new Flaw(version ?? document, say.notOpenApi);
  const items = ["x-webhooks", "webhooks"].flatMap((key) => {
    const section = memberIn(document, key);
    return section ? [...membersIn(references.follow(section))] : [];
  });
  const isExtension = (key: string, item: Part): boolean =>
    key === "$ref" ||
    (key.startsWith("x-") && ![...METHODS, "$ref"].some((method) => memberIn(item, method)));
  const byKey = new Map(items.filter(([key, item]) => !isExtension(key, item)));
  if (byKey.size === 0 && !mayBeEmpty) throw new Flaw(document, say.noWebhooks);
  return byKey;
}

/** `newPet` and `pet.new` give the same. */
function sortedWords(name: string): string {
  return name
    .replace(/([a-z\d])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[\W_]+/)
    .sort()
    .join();
}

/**
 * The key is the event's name, unless it is only a label for a dotted name in `operationId`.
 * `x-event-type`, which Svix once documented, settles it.
 */
function nameOf(key: string, operation: Part, notes: ErrorMessage[]): string {
  const stated = textIn(memberIn(operation, "x-event-type"));
  if (stated !== undefined) return stated;
  const id = textIn(memberIn(operation, "operationId"));
  if (!id || !EventTypeName.safeParse(id).success || !id.includes(".")) return key;
  const isLabel =
    !EventTypeName.safeParse(key).success ||
    (!key.includes(".") && sortedWords(key) === sortedWords(id));
  if (isLabel) notes.push(say.namedByOperationId);
  else if (!key.includes(".")) notes.push(say.namedByKey);
  return isLabel ? id : key;
}

function jsonContentOf(body: Part | undefined, references: References): Part | undefined {
  const content = memberIn(body, "content");
  if (!content) return undefined;
  const media = membersIn(references.follow(content));
  const isJson = (type: string): boolean =>
    /^(\*\/\*|[\w.-]+\/([\w.*-]+\+)?json)\s*(;|$)/i.test(type);
  const json = media.get("application/json") ?? [...media].find(([type]) => isJson(type))?.[1];
  if (!json && media.size > 0) throw new Flaw(content, say.noJsonContent);
  return json;
}

/** OpenAPI takes an example literally, but many documents put a `$ref` there, to data or to a named example. */
function exampleBehind(written: Part, { references, isExport }: Reading): Part | undefined {
  if (isExport) return written;
  const isLink = (part: Part): boolean => membersIn(part).size === 1;
  const target = references.chainFrom(written, isLink).at(-1) ?? written;
  const isNamed = target !== written && /^\/components\/examples\/[^/]+$/.test(target.pointer);
  return isNamed ? memberIn(target, "value") : target;
}

/** An example with an `externalValue` has no `value`, and is passed over. */
function exampleOf(
  media: Part | undefined,
  schema: Part | undefined,
  reading: Reading,
): Part | undefined {
  const examples = memberIn(media, "examples");
  const listed = Array.isArray(examples?.value)
    ? examples.value
    : [...membersIn(examples).values()].map((named) =>
        memberIn(reading.references.follow(named), "value"),
      );
  const written =
    memberIn(media, "example") ?? (examples ? listed.find(Boolean) : memberIn(schema, "example"));
  const example = written && exampleBehind(written, reading);
  reading.allowance.spend(example?.size ?? 0);
  return example;
}

/** A description is often a page of Markdown, of which the catalog keeps the opening. */
function descriptionOf(
  owners: (Part | undefined)[],
  { allowance, notes, isExport }: Reading,
): Part | undefined {
  // In an export, an empty description is the type's own, and must not give way to its schema's.
  const description = owners
    .flatMap((part) => [memberIn(part, "description"), memberIn(part, "summary")])
    .find((part) => part && (isExport || part.value !== ""));
  allowance.spend(description?.size ?? 0);
  // The API counts code points, so an emoji is one character.
  const characters = [...(textIn(description) ?? "")];
  if (!description || characters.length <= MAX_TYPE_DESCRIPTION) return description;
  notes.push(say.descriptionShortened(MAX_TYPE_DESCRIPTION));
  const opening = characters.slice(0, MAX_TYPE_DESCRIPTION - 1).join("");
  const paragraphs = opening.slice(0, Math.max(0, opening.lastIndexOf("\n\n"))).trim();
  // A heading alone describes nothing.
  const hasProse = /^[^#\n]/m.test(paragraphs);
  return { ...description, value: hasProse ? paragraphs : `${opening}…` };
}

function flagIn(operation: Part, key: string): boolean | undefined {
  const flag = memberIn(operation, key);
  if (flag && typeof flag.value !== "boolean") throw new Flaw(flag, say.notAFlag);
  return flag && flag.value === true;
}

export function readWebhook(key: string, pathItem: Part, reading: Reading): Webhook {
  const { references, notes } = reading;
  const item = references.follow(pathItem);
  const written = METHODS.map((method) => memberIn(item, method)).find(Boolean);
  if (!written) throw new Flaw(item, say.noOperation);
  const operation = references.follow(written);
  const requestBody = memberIn(operation, "requestBody");
  const body = requestBody && references.follow(requestBody);
  const content = jsonContentOf(body, references);
  const media = content?.value ? references.follow(content) : undefined;
  const unbundled = memberIn(media, "schema");
  const schema = unbundled && bundleSchema(unbundled, reading);
  const example = exampleOf(media, schema, reading);
  const description = descriptionOf([operation, item, body, schema], reading);
  return {
    name: nameOf(key, operation, notes),
    operation,
    description,
    example,
    schema,
    enforce: flagIn(operation, ENFORCE),
    deprecated: flagIn(operation, "deprecated") ?? false,
    notes,
  };
}
