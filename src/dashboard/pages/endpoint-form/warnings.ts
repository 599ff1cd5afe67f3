import type { Endpoint, EndpointPatch } from "../../../contract/endpoints.js";
import { typeNamesOf } from "../../../features/catalog/event-types.js";
import { nearest } from "../../../lib/nearest.js";
import { requireConsent } from "../../forms/read.js";
import type { Visit } from "../../visit.js";

/** Suggestions are limited, since each one searches the whole catalog. */
const MOST_SUGGESTIONS = 5;

/** Lists the groups that include a type: `a.b.c` is in `a.*` and `a.b.*`. */
function groupsOf(name: string): string[] {
  return [...name.matchAll(/\./g)].map(({ index }) => `${name.slice(0, index)}.*`);
}

/** A type need not be in the catalog to be published, so one that isn't there only earns a warning. */
async function unknownTypeWarnings(c: Visit, patterns: string[]): Promise<string[]> {
  if (patterns.length === 0) return [];
  const { account, ui } = c.var;
  const names = await typeNamesOf(account, account.tenant);
  const known = [...new Set(["*", ...names, ...names.flatMap(groupsOf)])];
  const unknown = patterns.filter((pattern) => !known.includes(pattern));
  if (names.length === 0 || unknown.length === 0) return [];
  const sentences = unknown.map((pattern, index) => {
    const near = index < MOST_SUGGESTIONS && nearest(pattern, known);
    return ui.t.form.unknownType(pattern) + (near ? ` ${ui.t.form.didYouMean(near)}` : "");
  });
  return [...sentences, ui.t.form.unknownTypeEffect];
}

/** Returns where a request to the URL goes, however the URL was spelt. */
function destinationOf(url: string): string {
  const { origin, pathname, search } = new URL(url);
  return origin + pathname + search;
}

function sameUrlWarnings(c: Visit, url: string, ownId?: string): string[] {
  const { t, account } = c.var.ui;
  const twin = account?.endpoints.find(
    (other) => other.id !== ownId && destinationOf(other.url) === destinationOf(url),
  );
  return twin ? [t.form.sameUrl] : [];
}

/** Asks about settings that can be saved, but are probably a mistake. `endpoint` is the one being edited. */
export async function confirmWarnings(
  c: Visit,
  { url, event_types = [] }: EndpointPatch,
  endpoint?: Endpoint,
): Promise<void> {
  const newTypes = event_types.filter((pattern) => !endpoint?.event_types.includes(pattern));
  await requireConsent(c, [
    ...(url ? sameUrlWarnings(c, url, endpoint?.id) : []),
    ...(await unknownTypeWarnings(c, newTypes)),
  ]);
}
