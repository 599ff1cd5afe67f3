import { MAX_NESTING } from "../../../contract/limits.js";
import { say } from "../../../contract/problem.js";
import { MAX_SCHEMA_BYTES } from "../schemas/compile.js";
import { fragmentTo, keysOf, type Path } from "../schemas/values.js";
import { asAuthorsMean, withStandardKeywords } from "./dialect.js";
import { SET_ASIDE, STORED_REF } from "./extensions.js";
import { Flaw, memberIn, membersIn, type Part, textIn } from "./parts.js";
import type { Reading } from "./reading.js";

/*
 * Makes a schema that stands alone from one that refers to the rest of its document. Each schema that it
 * uses is copied to `$defs` once, so recursion needs no special case and references can't multiply.
 */

/** These keywords hold a subschema, or a list of them. */
const WITH_SUBSCHEMAS = new Set([
  ...["allOf", "anyOf", "oneOf", "not", "if", "then", "else", "contains", "propertyNames"],
  ...["items", "prefixItems", "additionalItems", "additionalProperties", "unevaluatedProperties"],
]);

/** These keywords hold subschemas by name. */
const WITH_NAMED_SUBSCHEMAS = new Set([
  ...["properties", "patternProperties", "dependentSchemas", "dependencies"],
  ...["$defs", "definitions"],
]);

/** A schema with no other keywords checks only what it refers to. */
const LINK_KEYWORDS = new Set(["$ref", "title", "summary", "description"]);

/** Sizes are estimates, so this only stops the work early. Compiling holds a schema to the exact limit. */
const MAX_COPIED = 2 * MAX_SCHEMA_BYTES;

const RESTORED = new Map([...SET_ASIDE].map(([keyword, extension]) => [extension, keyword]));

interface Context {
  /** References in JSON Schema's own forms start from this schema. */
  scope: Part;
  /** This is set within a schema that was copied to `$defs`. */
  isBorrowed: boolean;
}

class Bundler {
  /** Maps each schema of the document to where its copy is. */
  readonly #paths = new Map<Part, Path>();
  /** Holds copied `$ref`s, which are rewritten once it is known what is in the bundle already. */
  readonly #refs: { ref: Part; scope: Part; stored?: string }[] = [];
  readonly #mappings: Part[] = [];
  #size = 0;

  constructor(
    private readonly root: Part,
    private readonly reading: Reading,
  ) {}

  bundle(): Part {
    const bundled = this.#take(this.root, [], false);
    const members = membersIn(bundled);
    const defs = membersIn(members.get("$defs"));
    for (const { ref, scope, stored } of this.#refs) {
      const target = this.reading.references.targetOf(ref, scope);
      if (!this.#paths.has(target)) {
        const stem =
          keysOf(target.pointer.replaceAll("%", "%25"))
            .at(-1)
            ?.replace(/[^\w.-]/g, "_") || "schema";
        let name = stem;
        for (let count = 2; defs.has(name); count++) name = `${stem}_${count}`;
        defs.set(name, this.#take(target, ["$defs", name], true));
      }
      ref.value = stored ?? fragmentTo(this.#paths.get(target) ?? []);
    }
    for (const mapped of this.#mappings) this.#repoint(mapped);
    if (defs.size > 0) members.set("$defs", { ...bundled, value: defs });
    return bundled;
  }

  #take(schema: Part, path: Path, isBorrowed: boolean): Part {
    this.#size += schema.size;
    if (this.#size > MAX_COPIED) throw new Flaw(this.root, say.bundleTooLarge(MAX_SCHEMA_BYTES));
    this.reading.allowance.spend(schema.size);
    return this.#copy(schema, path, { scope: schema, isBorrowed });
  }

  #copy(schema: Part, path: Path, outer: Context): Part {
    if (path.length > MAX_NESTING) throw new Flaw(schema, say.nestedTooDeep(MAX_NESTING));
    if (!this.#paths.has(schema)) this.#paths.set(schema, path);
    if (!(schema.value instanceof Map)) return schema;
    const hasOwnBase = /^[^#]/.test(textIn(memberIn(schema, "$id")) ?? "");
    const context = hasOwnBase ? { ...outer, scope: schema } : outer;
    const copy = new Map<string, Part>();
    const standard = withStandardKeywords(schema.value, this.reading.notes);
    for (const [keyword, part] of this.reading.isExport ? standard : asAuthorsMean(standard)) {
      const restored = RESTORED.get(keyword);
      // Every reference becomes a pointer from the top, which an inner `$id` would send elsewhere.
      if (keyword === STORED_REF || (SET_ASIDE.has(keyword) && path.length > 0)) continue;
      if (restored) {
        if (!context.isBorrowed) copy.set(restored, part);
      } else if (keyword === "$ref") {
        const ref = { ...part };
        const stored = context.isBorrowed ? undefined : textIn(memberIn(schema, STORED_REF));
        this.#refs.push({ ref, scope: context.scope, stored });
        copy.set(keyword, ref);
      } else
        copy.set(keyword, this.#copyKeyword(schema, keyword, part, [...path, keyword], context));
    }
    return { ...schema, value: copy };
  }

  #copyKeyword(owner: Part, keyword: string, part: Part, path: Path, context: Context): Part {
    const { value } = part;
    if (WITH_SUBSCHEMAS.has(keyword)) {
      if (!Array.isArray(value)) return this.#copy(part, path, context);
      const copies = value.map((item, at) => {
        const parent = keyword === "allOf" && this.#parentWithoutChoice(item, owner, context);
        return parent
          ? this.#take(parent, [...path, at], true)
          : this.#copy(item, [...path, at], context);
      });
      return { ...part, value: copies };
    }
    if (WITH_NAMED_SUBSCHEMAS.has(keyword))
      return mapMembers(part, (member, name) => this.#copy(member, [...path, name], context));
    if (keyword !== "discriminator") return part;
    return mapMembers(part, (member, key) =>
      key === "mapping" ? mapMembers(member, (mapped) => this.#noteMapping({ ...mapped })) : member,
    );
  }

  /**
   * A parent with a discriminator often lists its children in `oneOf`, while each child has the parent in
   * `allOf`. That would loop, so such a child inherits the parent without the list.
   */
  #parentWithoutChoice(link: Part, child: Part, { scope }: Context): Part | undefined {
    const isPlainLink = [...membersIn(link).keys()].every((key) => LINK_KEYWORDS.has(key));
    const parent = isPlainLink ? this.#componentOf(link, scope) : undefined;
    if (!parent || !memberIn(parent, "discriminator")) return undefined;
    const keyword = memberIn(parent, "oneOf") ? "oneOf" : "anyOf";
    if (!this.#leadsTo(child, memberIn(parent, keyword), scope)) return undefined;
    const inherited = [...membersIn(parent)].filter(
      ([key]) => key !== keyword && key !== "discriminator",
    );
    const size = inherited.reduce((sum, [key, member]) => sum + key.length + member.size, 2);
    return { ...parent, value: new Map(inherited), size };
  }

  #componentOf(link: Part, scope: Part): Part | undefined {
    const ref = memberIn(link, "$ref");
    const isToComponent = ref && textIn(ref)?.startsWith("#/components/");
    return isToComponent ? this.reading.references.targetOf(ref, scope) : undefined;
  }

  /** Returns whether the list has `schema`, or has one that extends it at any remove. */
  #leadsTo(schema: Part, list: Part | undefined, scope: Part): boolean {
    // A set is iterated over what is added to it.
    const lists = new Set([list]);
    for (const each of lists) {
      const links = Array.isArray(each?.value) ? each.value : [];
      this.reading.allowance.spendOnMembers(links.length);
      for (const link of links) {
        const listed = this.#componentOf(link, scope);
        // The schema may be a copy of a parent, so its place identifies it.
        if (listed?.pointer === schema.pointer) return true;
        lists.add(memberIn(listed, "allOf"));
      }
    }
    return false;
  }

  #noteMapping(mapped: Part): Part {
    this.#mappings.push(mapped);
    return mapped;
  }

  /** A discriminator checks nothing, so a mapping to a schema outside the bundle is left as it is. */
  #repoint(mapped: Part): void {
    if (!textIn(mapped)?.startsWith("#/components/")) return;
    try {
      const path = this.#paths.get(this.reading.references.targetOf(mapped));
      if (path) mapped.value = fragmentTo(path);
    } catch (error) {
      if (!(error instanceof Flaw)) throw error;
    }
  }
}

function mapMembers(part: Part, change: (member: Part, key: string) => Part): Part {
  if (!(part.value instanceof Map)) return part;
  return {
    ...part,
    value: new Map([...part.value].map(([key, member]) => [key, change(member, key)])),
  };
}

/** The result's parts keep their places in the document. */
export function bundleSchema(schema: Part, reading: Reading): Part {
  const root =
    reading.references.chainFrom(schema, (link) => membersIn(link).size === 1).at(-1) ?? schema;
  if (root.value === true) return { ...root, value: new Map() };
  if (!(root.value instanceof Map)) throw new Flaw(root, say.notASchema);
  return new Bundler(root, reading).bundle();
}
