import { nearest } from "../../../lib/nearest.js";
import { typeNamesOf } from "../../../operations/event-types.js";
import { requireConsent } from "../../forms/read.js";
import type { Visit } from "../../visit.js";

/** Each suggestion compares with the whole catalog. */
const MOST_SUGGESTIONS = 5;

/** The groups that take a type: `a.b.c` is in `a.*` and `a.b.*`. */
function groupsOf(name: string): string[] {
  return [...name.matchAll(/\./g)].map(({ index }) => `${name.slice(0, index)}.*`);
}

/** A type need not be in the catalog to be published, so one that isn't there only earns a warning. */
export async function confirmUnknownTypes(c: Visit, patterns: string[] = []): Promise<void> {
  const { account, ui } = c.var;
  const names = await typeNamesOf(account, account.tenant);
  const known = [...new Set(["*", ...names, ...names.flatMap(groupsOf)])];
  const unknown = patterns.filter((pattern) => !known.includes(pattern));
  if (names.length === 0 || unknown.length === 0) return;
  const sentences = unknown.map((pattern, index) => {
    const near = index < MOST_SUGGESTIONS && nearest(pattern, known);
    return ui.t.form.unknownType(pattern) + (near ? ` ${ui.t.form.didYouMean(near)}` : "");
  });
  await requireConsent(c, [...sentences, ui.t.form.unknownTypeEffect].join(" "));
}
