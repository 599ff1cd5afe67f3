import type { Endpoint, EndpointPatch } from "../../../contract/endpoints.js";
import { DESTINATIONS, kindAt } from "../../../destinations/index.js";
import { typeNamesOf } from "../../../features/catalog/event-types.js";
import { nearest } from "../../../lib/nearest.js";
import { requireConsent } from "../../forms/read.js";
import { KINDS } from "../../kinds/index.js";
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
  // Of a secret URL only the origin is known here, which all of a service's webhooks share.
  const known = account?.endpoints.filter(({ kind }) => !DESTINATIONS[kind].isUrlSecret);
  const twin = known?.find(
    (other) => other.id !== ownId && destinationOf(other.url) === destinationOf(url),
  );
  return twin ? [t.form.sameUrl] : [];
}

/** A plain webhook may go to a service on purpose, as when a script writes its message. */
function serviceWarnings(c: Visit, url: string, isNew: boolean): string[] {
  const words = c.var.ui.t.form;
  const { service } = KINDS[kindAt(new URL(url)) ?? "http"];
  if (!service) return [];
  return [words.serviceUrl(service), isNew ? words.chooseKind(service) : words.addKind(service)];
}

/** Asks about settings that can be saved, but are probably a mistake. `endpoint` is the one being edited. */
export async function confirmWarnings(
  c: Visit,
  { kind, url, event_types = [] }: EndpointPatch,
  endpoint?: Endpoint,
): Promise<void> {
  const newTypes = event_types.filter((pattern) => !endpoint?.event_types.includes(pattern));
  const isPlain = (endpoint?.kind ?? kind) === "http";
  await requireConsent(c, [
    ...(url && isPlain ? serviceWarnings(c, url, !endpoint) : []),
    ...(url ? sameUrlWarnings(c, url, endpoint?.id) : []),
    ...(await unknownTypeWarnings(c, newTypes)),
  ]);
}
