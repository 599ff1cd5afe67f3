import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseAst } from "vitest/node";

/** Code in these folders throws no `Problem`, or is the translations themselves. */
const SILENT_FOLDERS = /^src\/(store|dispatch|lib|i18n)\//;
/** Their text goes to the reference, the catalog or the log, and never into an error's detail. */
const SILENT_NAMES = new Set([
  ...["describe", "meta", "summary", "description", "PROBLEMS"],
  ...["Error", "Fault", "log", "endsWith"],
]);
/** A single word that is passed to these ends up in a sentence. */
const TAKES_A_TERM = new Set(["notFound", "limitTenantRate"]);

/** Stands for a value that is put into a message. */
export const GAP = "…";

const nameOf = (node) => node?.name ?? node?.property?.name;

function textOf(node) {
  if (node.type === "Literal" && typeof node.value === "string") return node.value;
  if (node.type === "TemplateLiteral") return node.quasis.map((q) => q.value.cooked).join(GAP);
  if (node.type !== "BinaryExpression" || node.operator !== "+") return undefined;
  const parts = [textOf(node.left), textOf(node.right)];
  return parts.some(Boolean) ? parts.map((part) => part ?? GAP).join("") : undefined;
}

/** A file's top-level declarations and imports, by name. */
function readModule(file) {
  const { body } = parseAst(readFileSync(file, "utf8"), { lang: "ts" });
  const [declared, imported] = [new Map(), new Map()];
  for (const statement of body) {
    const node = statement.declaration ?? statement;
    if (node.type.startsWith("TS")) continue;
    for (const one of node.declarations ?? [node]) {
      const names = one.id?.properties?.map(({ value }) => value) ?? [one.id];
      for (const name of names) if (name) declared.set(name.name, one);
    }
    const from = node.source && join(dirname(file), node.source.value).replace(/\.js$/, ".ts");
    if (!from || node.importKind === "type" || !existsSync(from)) continue;
    for (const { local, imported: original } of node.specifiers ?? [])
      imported.set(local.name, { from, name: original?.name });
  }
  return { declared, imported };
}

/**
 * The English in all the code that `roots` refer to, however indirectly, with the file of each
 * text. It errs towards finding too much, since it doesn't know which branches can run.
 */
export function messagesReachedFrom(roots) {
  const [modules, seen, found] = [new Map(), new Set(), new Map()];

  function follow(file, name, member) {
    if (SILENT_FOLDERS.test(file)) return;
    if (!modules.has(file)) modules.set(file, readModule(file));
    const { declared, imported } = modules.get(file);
    const source = imported.get(name);
    if (source) return follow(source.from, source.name ?? member);
    const node = declared.get(name);
    if (!node || seen.has(node)) return;
    seen.add(node);
    visit(file, node);
  }

  function visit(file, node) {
    if (typeof node !== "object" || node === null || /^TS\w*Type/.test(node.type)) return;
    if (node.type === "Property" && node.key.name === "eventTypes") return;
    const label = nameOf(node.callee ?? node.id ?? (textOf(node.value ?? {}) && node.key));
    if (SILENT_NAMES.has(label)) return visit(file, node.callee);
    if (TAKES_A_TERM.has(label) && node.arguments) {
      for (const term of node.arguments.map(textOf)) if (term) found.set(term, file);
    }
    const text = textOf(node);
    if (/[a-z]{2}[,;:.]? (… )?[a-z]{2}/i.test(text ?? "")) found.set(text, file);
    if (text && node.type === "BinaryExpression") return;
    if (node.type === "Identifier") return follow(file, node.name);
    if (node.type === "MemberExpression" && !node.computed) {
      const { object, property } = node;
      return object.name ? follow(file, object.name, property.name) : visit(file, object);
    }
    for (const child of node.type === "Property" ? [node.value] : Object.values(node))
      visit(file, child);
  }

  for (const [file, name] of roots) follow(file, name);
  return found;
}
