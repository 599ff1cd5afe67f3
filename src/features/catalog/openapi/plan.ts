import { z } from "zod";
import { EventTypeInput } from "../../../contract/event-types.js";
import { EventTypeName } from "../../../contract/events.js";
import type { ErrorMessage } from "../../../contract/messages/message.js";
import { depthGauge } from "../../../contract/nesting.js";
import { parse } from "../../../contract/parse.js";
import { Problem, say } from "../../../contract/problem.js";
import { utf8 } from "../../../lib/bytes.js";
import { findRepeatedKey, minify } from "../../../lib/json-text.js";
import { assertConsistent, type Definition } from "../definition.js";
import { Allowance, Overgrown } from "./allowance.js";
import { IS_EXPORT } from "./extensions.js";
import { parseDocument } from "./parse.js";
import { Flaw, jsonOf, memberIn, type Part, partAtField, textIn } from "./parts.js";
import { References } from "./references.js";
import { pathItemsIn, readWebhook, type Webhook } from "./webhooks.js";

/* Works out what a document would change in a catalog. The command, Svix's route and the dashboard share it. */

const COMPARED = ["description", "example", "schema", "enforce", "deprecated"] as const;

export interface PlannedType {
  type: Definition;
  action: "create" | "update" | "keep";
  /** Lists the fields that an update changes. */
  fields: (typeof COMPARED)[number][];
  /** Says what was not taken as the document has it. */
  notes: ErrorMessage[];
}

export interface PlanOptions {
  /** Enforces each type that has a schema, unless the document says otherwise. */
  enforce: boolean;
  /** The caller will delete or archive the types that the document lacks. */
  removesOthers: boolean;
}

interface Refusal {
  flaw: Flaw;
  type?: string;
}

/** Has an error for each thing that is wrong with a document, which names its type and its place. */
export class DocumentRefused extends Problem {
  constructor(refusals: Refusal[]) {
    const errors = refusals
      .toSorted((a, b) => a.flaw.place.line - b.flaw.place.line)
      .map(({ flaw: { place, detail }, type }) => ({
        field: "document",
        detail: say.inDocument(
          detail,
          place.line,
          place.column,
          place.pointer.slice(0, 300),
          type?.slice(0, 200) ?? "",
        ),
      }));
    super("invalid_request", say.documentRefused, errors);
  }
}

const NameAndDescription = z.object({
  name: EventTypeName,
  description: EventTypeInput.shape.description,
});

/** Points each error of the API's own checks at the part of the document that caused it. */
function flawsOf(error: unknown, webhook: Webhook): Flaw[] {
  if (error instanceof Flaw) return [error];
  if (!(error instanceof Problem)) throw error;
  const { operation, description, example, schema } = webhook;
  const parts: Record<string, Part | undefined> = { description, example, schema };
  return error.errors.map(({ field, detail }) => {
    const [name = "", inner = ""] = field.split(/([.[].*)/s);
    if (name === "enforce") return new Flaw(operation, say.enforcedWithoutSchema);
    return new Flaw(partAtField(parts[name] ?? operation, inner), say.aboutField(detail, field));
  });
}

/** Returns whether the API would take the text as part of a request. */
function isAcceptedJson(text: string): boolean {
  try {
    depthGauge(0)(utf8(text));
    JSON.parse(text);
  } catch {
    return false;
  }
  return text.isWellFormed() && !findRepeatedKey(text, "__proto__");
}

/** Returns an example as an event's data. Generators that read annotations in code write its JSON in a string. */
function dataIn(example: Part, notes: ErrorMessage[]): string | null {
  if (example.value instanceof Map || Array.isArray(example.value)) return jsonOf(example);
  const text = textIn(example)?.trim() ?? "";
  if (/^[{[]/.test(text) && isAcceptedJson(text)) return minify(text);
  notes.push(say.exampleNotData);
  return null;
}

function definitionOf(
  webhook: Webhook,
  before: Definition | undefined,
  options: PlanOptions,
): Definition {
  const { name, description, example, schema, deprecated, notes } = webhook;
  const isAskedFor = options.enforce && schema !== undefined;
  const type = {
    ...parse(NameAndDescription, {
      name,
      description: description ? (textIn(description) ?? description.value) : "",
    }),
    example: example ? dataIn(example, notes) : null,
    schema: schema ? jsonOf(schema) : null,
    enforce: webhook.enforce ?? (isAskedFor || (before?.enforce ?? false)),
    deprecated,
  };
  try {
    assertConsistent(type);
    return type;
  } catch (error) {
    const [misfit] = error instanceof Problem ? error.errors : [];
    // If the example doesn't fit an enforced schema, real events may not either.
    if (type.enforce || !misfit?.field.startsWith("example")) throw error;
    notes.push(say.exampleLeftOut(misfit.detail, misfit.field.slice(0, 300)));
    // An example's size is checked before the schema is.
    const withoutExample = { ...type, example: null };
    assertConsistent(withoutExample);
    return withoutExample;
  }
}

/** A document doesn't keep how a string's characters were escaped, so that is no change. */
function withPlainStrings(json: string | null): string | undefined {
  return json?.replace(/"[^"\\]*(?:\\.[^"\\]*)*"/g, (text) => JSON.stringify(JSON.parse(text)));
}

function compare(wanted: Definition, before: Definition | undefined): Omit<PlannedType, "notes"> {
  if (!before) return { type: wanted, action: "create", fields: [] };
  const type = { ...wanted };
  for (const field of ["example", "schema"] as const)
    if (
      type[field] !== before[field] &&
      withPlainStrings(type[field]) === withPlainStrings(before[field])
    )
      type[field] = before[field];
  const fields = COMPARED.filter((field) => type[field] !== before[field]);
  return { type, action: fields.length > 0 ? "update" : "keep", fields };
}

/** Reads every webhook before any is checked, so that a document that expands too far costs little. */
function webhooksIn(document: Part, options: PlanOptions, refusals: Refusal[]): Webhook[] {
  const allowance = new Allowance();
  const references = new References(document, allowance);
  const byName = new Map<string, Webhook>();
  const isExport = memberIn(document, IS_EXPORT) !== undefined;
  // An export with no types is more likely a mistake than a wish to remove them all.
  const mayBeEmpty = isExport && !options.removesOthers;
  for (const [key, item] of pathItemsIn(document, references, mayBeEmpty)) {
    try {
      const webhook = readWebhook(key, item, { references, allowance, isExport, notes: [] });
      if (byName.has(webhook.name))
        throw new Flaw(item, say.repeatedType(webhook.name.slice(0, 200)));
      byName.set(webhook.name, webhook);
    } catch (error) {
      if (!(error instanceof Flaw) || error instanceof Overgrown) throw error;
      refusals.push({ flaw: error, type: key });
    }
  }
  return [...byName.values()];
}

/** Returns each type of the document, in its order, or throws a `DocumentRefused` that lists every flaw. */
export async function planCatalog(
  text: string,
  catalog: Definition[],
  options: PlanOptions,
): Promise<PlannedType[]> {
  const refusals: Refusal[] = [];
  const webhooks = await parseDocument(text)
    .then((document) => webhooksIn(document, options, refusals))
    .catch((error) => {
      throw error instanceof Flaw ? new DocumentRefused([{ flaw: error }]) : error;
    });
  const current = new Map(catalog.map((type) => [type.name, type]));
  const plan = webhooks.flatMap((webhook) => {
    const before = current.get(webhook.name);
    try {
      return { ...compare(definitionOf(webhook, before, options), before), notes: webhook.notes };
    } catch (error) {
      refusals.push(...flawsOf(error, webhook).map((flaw) => ({ flaw, type: webhook.name })));
      return [];
    }
  });
  if (refusals.length > 0) throw new DocumentRefused(refusals);
  return plan;
}

/** Gives each note once, since hundreds of types may share the schema that it is about. */
export function notesOn(plan: PlannedType[]): ErrorMessage[] {
  const byText = new Map<string, { note: ErrorMessage; names: Set<string> }>();
  for (const { type, notes } of plan)
    for (const note of notes) {
      const names = byText.get(note.en)?.names ?? new Set();
      byText.set(note.en, { note, names: names.add(type.name) });
    }
  return [...byText.values()].map(({ note, names: [first = "", ...others] }) =>
    say.aboutTypes(note, first, others.length),
  );
}
